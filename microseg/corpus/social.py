"""The social sources: raw posts, extracted once from each collector's repository at a pinned commit."""

import gzip
import re
import sys
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import polars as pl

from microseg.corpus.download import BadBodyError, Fetcher
from microseg.corpus.social_text import Layout, clean_posts, csv_column, json_column, json_records, spaced_turns
from microseg.files.atomic import replacing

ARCHIVE_URL = "https://codeload.github.com/{repository}/tar.gz/{commit}"
MAX_ARCHIVE_BYTES = 2 << 30
MAX_UNPACKED_BYTES = 16 << 30
MAX_FILE_BYTES = 64 << 20  # of a file that is read, which is held in memory
LAST_MONTH = "2026-07"
DAY = r"(?P<month>\d{4}-\d\d)-\d\d\.json"


class Repository(NamedTuple):
    name: str  # on GitHub
    commit: str
    files: str  # a pattern for paths within it. The group `month` dates a file's posts
    layout: Layout


REPOSITORIES = {
    "bilibili-comments": Repository(
        "Jamesyu420/bilibili-commentdata-analysis",
        "4cf67181fe6c369d4c14ef4c2a923a49ab9c6192",
        r"data/(RunningIntoSea|bilibili2019Eve)_commentdata\.json",
        json_column("text"),
    ),
    "tv-dialogue": Repository(
        "scutcyr/CPED",
        "1e4b81c28a123f22387e06664f37e5dc9322380f",
        r"data/CPED/(test|valid)_split\.csv",
        csv_column("Utterance"),
    ),
    "v2ex": Repository(
        "lonnyzhang423/v2ex-hot-hub",
        "25e8bd1eb84ff33d08683e1b0668027ecc4a145e",
        f"raw/{DAY}",
        json_records("title", "content"),
    ),
    "video-titles": Repository(
        "cxyfreedom/website-hot-hub",
        "4c06def919948717e45864cf5da8fd7fc823d553",
        f"raw/(bilibili|douyin|kuaishou)/(?=2026){DAY}",
        json_records("title"),
    ),
    "weibo-polls": Repository(
        "polyusmart/Poll-Question-Generation",
        "6abfba40408d9de13d16cd270eebf97da3ddb5f6",
        r"data/Weibo/((test|valid)_conv|(test|train|valid)_src)\.txt",
        spaced_turns,
    ),
    "weibo-replies": Repository(
        "thu-coai/CDial-GPT",
        "81064865221d3503251d633f3d0b651004c938a6",
        r"data/toy_(train|valid)\.txt",
        spaced_turns,
    ),
    "weibo-topics": Repository(
        "justjavac/weibo-trending-hot-search",
        "bbe42d5a0ef00d9dcf38ed04fcf0b8826d68e329",
        f"raw/{DAY}",
        json_records("title"),
    ),
    "zhihu-questions": Repository(
        "justjavac/zhihu-trending-hot-questions",
        "6fe80c7c3d3494e3e83f92b8dd8155a171a234b5",
        f"raw/{DAY}",
        json_records("title"),
    ),
}


def social_file(source: str) -> str:
    """A social source's path within a data folder, or within the downloads."""
    return f"social/{source}.parquet"


def fetch_social(source: str, fetcher: Fetcher) -> Path:
    """The source's Parquet file of `text` and `month` in the downloads. Raises UnavailableError if it cannot be had.

    The file records its commit, so one that is cut short or is of another commit is extracted again.
    """
    repository, name = REPOSITORIES[source], social_file(source)
    path = fetcher.downloads / name
    with suppress(OSError, pl.exceptions.PolarsError), path.open("rb") as file:
        if pl.read_parquet_metadata(file).get("commit") == repository.commit:
            return path
    url = ARCHIVE_URL.format(repository=repository.name, commit=repository.commit)
    way_out = f"copy it to DATA/{name} from a storage that has it, and pass --data DATA (or set MICROSEG_DATA)"
    with fetcher.downloaded(name, url, partial(_scratch_file, path.parent), MAX_ARCHIVE_BYTES, way_out) as archive:
        posts = extract_posts(archive, repository)
    with replacing(path) as unfinished:
        posts.write_parquet(unfinished, metadata={"commit": repository.commit})
    return path


def extract_posts(archive: IO[bytes], repository: Repository) -> pl.DataFrame:
    """The distinct clean posts of a repository's .tar.gz, in the order of its paths, each with its first month."""
    tables, skipped = {}, []
    for path, month, content in _files(archive, repository.files):
        try:
            posts = repository.layout(content.decode("utf-8-sig", "replace"))
        except ValueError:  # a crawler writes a file a day, whatever the site answers
            skipped.append(path)
        else:
            tables[path] = clean_posts(posts).to_frame().with_columns(month=pl.lit(month, pl.String))
    if skipped:
        note = f"skipped {len(skipped):,} file(s) in another layout, such as {skipped[0]}"
        print(f"{repository.name}: {note}", file=sys.stderr)
    if not any(map(len, tables.values())):
        raise BadBodyError("its archive holds no posts")
    return pl.concat(tables[path] for path in sorted(tables)).group_by("text", maintain_order=True).min()


def _files(archive: IO[bytes], pattern: str) -> Iterator[tuple[str, str | None, bytes]]:
    """The path, month and content of each plain file that matches. Nothing is unpacked to disk."""
    try:
        with gzip.open(archive, "rb") as unpacked, tarfile.open(fileobj=unpacked, mode="r|") as members:
            for member in members:
                if member.offset_data + member.size > MAX_UNPACKED_BYTES:
                    raise BadBodyError(f"its archive unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
                path = member.name.partition("/")[2]  # GitHub puts everything in one folder
                if not (member.isfile() and (match := re.fullmatch(pattern, path))):
                    continue
                if member.size > MAX_FILE_BYTES:
                    raise BadBodyError(f"{path} has more than {MAX_FILE_BYTES:,} bytes")
                month = match.groupdict().get("month")
                if (month or "") <= LAST_MONTH and (file := members.extractfile(member)):
                    yield path, month, file.read()
            if len(unpacked.read(MAX_FILE_BYTES)) == MAX_FILE_BYTES:  # gzip checks its sum at the very end
                raise tarfile.ReadError
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise BadBodyError("its archive is damaged") from None


def _scratch_file(folder: Path) -> IO[bytes]:
    """A file that not even a kill leaves behind. It is in storage, since the temporary folder may be in memory."""
    folder.mkdir(parents=True, exist_ok=True)
    return TemporaryFile(dir=folder)
