"""The files of a dictionaries/ folder: pair lists, lists of names, block lists and decisions."""

import re
from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import product
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.posts import file_format, read_posts
from microseg.files.remarks import remark
from microseg.files.rows import plain_name
from microseg.pairs.schema import KINDS, PAIRS, WORD_LIMIT
from microseg.pairs.sheets import HAN, read_sheet

SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx", ".xls", ".dic", ".dict")
ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "accept", "accepted", "keep", "是", "对", "接受", "保留", "通过"), True),
    **dict.fromkeys(("no", "n", "false", "0", "reject", "rejected", "drop", "否", "错", "拒绝", "删除"), False),
}
ENTRIES = pl.Schema(
    {
        **dict.fromkeys(("informal", "formal", "kind", "source", "evidence"), pl.String),
        "ordinary": pl.Boolean,  # null where the file does not say
        "blocked": pl.Boolean,  # then a null formal form means any
        "place": pl.String,  # the file and the line
    }
)
_BETWEEN_INFORMAL = re.compile(rf"(?<={HAN})\s*[|｜、/／]\s*(?={HAN})")
_BETWEEN_FORMAL = re.compile("[|｜、；;]|(?<![A-Za-z0-9])[/／]|[/／](?![A-Za-z0-9])")  # but 24/7 is one form
_BLOCK_LIST = r"(?:^|[\W_])blocks?(?:$|[\W_\d])|(?<!un)block(?:ed|ing|list|word)|屏蔽|黑名单"  # but not blockchain
PairRow = tuple[str, str | None, str | None, str, str, bool | None, bool, str]
IS_NAME = (pl.col("formal") == pl.col("informal")) & ~pl.col("blocked")  # a name stands for itself


def dictionary_files(folder: Path) -> list[Path]:
    """The pair lists, block lists and decision files in a folder, by name. A folder that does not exist has none."""
    return [path for path in _contents(folder) if _has_suffix(path, SUFFIXES) and not _is_must_hold(path)]


def must_hold_files(folder: Path) -> list[Path]:
    """The text files of must-hold cases in a folder, however it is spelled: `must_hold.txt`, `Must Hold 2.txt`."""
    return [path for path in _contents(folder) if _has_suffix(path, (".txt", "")) and _is_must_hold(path)]


def dictionary_lists(root: Path) -> tuple[list[Path], list[Path]]:
    """The packaged lists, and the user's own in `root`/dictionaries. Warns of anything there that nothing reads."""
    folder, packaged_folder = root / "dictionaries", Path(str(resources.files("microseg.dictionaries")))
    packaged, own = dictionary_files(packaged_folder), dictionary_files(folder)
    read = {*own, *must_hold_files(folder)}
    if folder.resolve() == packaged_folder.resolve():  # a checkout has both in one folder
        packaged = [path for path in packaged if _is_packaged(path)]
        own = [path for path in own if not _is_packaged(path)]
        read.add(folder / "glossary")
    for path in sorted(set(_contents(folder)) - read):
        kinds = ".txt" if _is_must_hold(path) else ".tsv, .csv, .txt or .xlsx"
        remark(f"{path}: not read; save it as {kinds} directly in {folder}, or move it out")
    return packaged, own


def _contents(folder: Path) -> list[Path]:
    """Without a README, and what editors and systems leave behind."""
    ignored = re.compile(r"(readme|~\$|\.|__).*|.*(~|\.bak)|thumbs\.db|desktop\.ini", re.IGNORECASE)
    return sorted(path for path in folder.glob("*") if not ignored.fullmatch(path.name))


def _has_suffix(path: Path, suffixes: Sequence[str]) -> bool:
    return path.is_file() and Path(path.name.lower().removesuffix(".gz")).suffix in suffixes


def _is_must_hold(path: Path) -> bool:
    return "musthold" in plain_name(path.stem)


def _is_packaged(path: Path) -> bool:
    return path.stem in KINDS and path.suffix == ".tsv"


def is_block_list(path: Path) -> bool:
    return re.search(_BLOCK_LIST, path.stem.lower()) is not None


def read_entries(path: Path, encoding: str | None = None, *, strict: bool = True) -> pl.DataFrame:
    """A table of ENTRIES: a row for each pair, name or blocked word of a file, in the file's order.

    `encoding` is needed only where it is not UTF-8, GBK or UTF-16. Without `strict`, a missing or long form is left
    to the caller.
    """
    blocks, kind = is_block_list(path), path.stem if path.stem in KINDS else None
    rows = read_sheet(path, encoding, paired=not blocks)
    entries = [entry for place, row in rows for entry in _entries(place, path.name, row, blocks, kind, strict)]
    return pl.DataFrame(entries, schema=ENTRIES, orient="row")


def read_words(path: Path) -> list[str]:
    """The informal words of a plain list, a pair list, or the output of `mine` or `discover`."""
    if file_format(path) in ("parquet", "json", "jsonl"):
        return [word for batch in read_posts(path, "informal") for word in batch]
    return [row["informal"] for _, row in read_sheet(path, paired=False) if row["informal"]]


def read_mined(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False, columns=PAIRS.names()).cast(PAIRS)
    except (pl.exceptions.PolarsError, OSError):
        raise MicrosegError(f"{path}: not a table of mined pairs; make it with microseg mine") from None


def _entries(
    place: str, source: str, row: dict[str, str], blocks: bool, kind: str | None, strict: bool
) -> Iterator[PairRow]:
    if "decision" in row:
        accepted = _answer(place, row["decision"], "write accept or reject, or leave it empty")
        if accepted is None:
            return
        blocks = not accepted
    informal = row["informal"]
    formals = [form.strip() for form in _BETWEEN_FORMAL.split(row.get("formal", "")) if form.strip()]
    if not informal:
        raise MicrosegError(f"{place}: the informal word is missing; write it first on the line")
    if strict and not formals and not blocks:
        raise MicrosegError(
            f'{place}: "{informal[:WORD_LIMIT]}" has no formal form; write it after a tab, or move a name to terms.txt'
        )
    for form in (informal, *formals):
        if strict and (len(form) > WORD_LIMIT or "\n" in form):
            raise MicrosegError(
                f'{place}: "{form[:12].split()[0]}…" is over {WORD_LIMIT} characters or one line; write just the word'
            )
    ordinary = _answer(
        place, row.get("ordinary", ""), 'the column "ordinary" takes yes or no; name other columns in a header'
    )
    line = place[place.rindex(source) :]  # an artifact must not depend on the folder
    variants = _BETWEEN_INFORMAL.split(informal)
    is_name = row.get("formal") == informal
    for variant, formal in zip(variants, variants, strict=True) if is_name else product(variants, formals or [None]):
        yield variant, formal, row.get("kind") or kind, source, row.get("evidence", ""), ordinary, blocks, line


def _answer(place: str, cell: str, way_out: str) -> bool | None:
    if cell and plain_name(cell) not in ANSWERS:
        raise MicrosegError(f'{place}: cannot understand "{cell[:WORD_LIMIT]}"; {way_out}')
    return ANSWERS.get(plain_name(cell))
