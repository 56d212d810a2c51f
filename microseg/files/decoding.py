"""Bytes to text: UTF-8, GBK or UTF-16, with or without a BOM, and perhaps in a .gz file."""

import codecs
import gzip
import io
import math
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from microseg.errors import MicrosegError

ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "gb18030": "gb18030"}  # in order of preference
BATCH_BYTES = 1 << 20
LINE_LIMIT = 16 << 20  # characters
STDIN = Path("-")
OR_GIVE_ENCODING = ", or give --encoding"


def _codec(head: bytes) -> str:
    """For a stream that begins with `head`, which may stop in the middle of a character."""
    for end in range(len(head), len(head) - 4, -1):
        matches = from_bytes(head[:end], cp_isolation=list(ENCODINGS), threshold=1.0)
        possible = {name for match in matches for name in match.could_be_from_charset}
        if known := [codec for name, codec in ENCODINGS.items() if name in possible]:
            return known[0]
    return ENCODINGS["utf_8"]


def text_chunks(
    path: Path, encoding: str | None = None, limit: float = math.inf, remedy: str = OR_GIVE_ENCODING
) -> Iterator[str]:
    """A file's text as it arrives, a megabyte at most at a time; `-` is standard input. It may have `limit` bytes.

    `remedy` ends the message for a file in some other encoding, where the user has a way to name that.
    """
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else io.FileIO
    line, size = 1, 0
    try:  # unbuffered, so that a pipe's first line does not wait for more
        with nullcontext(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)) if path == STDIN else opener(path) as raw:
            data = raw.read(BATCH_BYTES)
            codec = codecs.lookup(encoding or _codec(data[: data.rfind(b"\n") + 1] or data)).name
            " ".encode(codec)  # refuses a codec that is not for text
            decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)()
            while data:
                if (size := size + len(data)) > limit:
                    raise MicrosegError(f"{path}: over the limit of {limit / 2**20:g} MB for such a file; split it")
                yield (text := decoder.decode(data))
                line, data = line + text.count("\n"), raw.read(BATCH_BYTES)
            yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        line += getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
        name = codec.removesuffix("-sig")
        raise MicrosegError(f"{path}:{line}: not {name} text; save it as UTF-8{remedy}") from None
    except LookupError:
        raise MicrosegError(f'unknown encoding "{encoding}"; try utf-8, gb18030 or utf-16') from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"not a whole .gz file ({error}); pack it again"
        raise MicrosegError(f"{path}: {cause}") from None


def read_text(path: Path, encoding: str | None = None, *, limit: int, remedy: str = "") -> str:
    """A whole file, with every line ending as \\n. One that holds over `limit` bytes is refused."""
    return "".join(text_chunks(path, encoding, limit, remedy)).replace("\r\n", "\n").replace("\r", "\n")


def line_batches(path: Path, encoding: str | None = None, *, keep_cr: bool = False) -> Iterator[list[str]]:
    """Whole lines without their endings. A lone \\r is text, unless the file starts with no other kind of ending."""
    ending, unfinished, seen = "", "", 0
    for chunk in text_chunks(path, encoding):
        text = unfinished + chunk
        ending = ending or ("\n" if "\n" in text else "\r" if "\r" in text[:-1] else "")
        *lines, unfinished = (text if keep_cr else text.replace("\r\n", "\n")).split(ending or "\n")
        seen += len(lines)
        if len(unfinished) > LINE_LIMIT:
            raise MicrosegError(f"{path}:{seen + 1}: a line is over the limit of {LINE_LIMIT:,} characters; split it")
        if lines:
            yield lines
    if unfinished:
        yield [unfinished.removesuffix("\r")]
