"""Bytes to text: UTF-8, GBK or UTF-16, with or without a BOM."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from microseg.errors import MicrosegError

ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "gb18030": "gb18030"}  # in order of preference
SAMPLE_BYTES = 1 << 20
BATCH_BYTES = 1 << 20
LINE_LIMIT = 16 << 20  # characters
STDIN = Path("-")


def detect(head: bytes) -> str:
    """The codec for a stream that begins with `head`, which may stop in the middle of a character."""
    for end in range(len(head), len(head) - 4, -1):
        matches = from_bytes(head[:end], cp_isolation=list(ENCODINGS), threshold=1.0)
        possible = {name for match in matches for name in match.could_be_from_charset}
        if known := [codec for name, codec in ENCODINGS.items() if name in possible]:
            return known[0]
    return ENCODINGS["utf_8"]


def is_plain_utf8(path: Path) -> bool:
    """Whether a file starts as UTF-8 without a BOM."""
    with path.open("rb") as stream:
        head = stream.read(SAMPLE_BYTES >> 4)
    return not head.startswith((codecs.BOM_UTF8, b"PK\3\4")) and detect(head) == ENCODINGS["utf_8"]


@contextmanager
def open_text(path: Path, encoding: str | None = None, *, newline: str | None = None) -> Iterator[TextIO]:
    """Stream a file as text; `-` is standard input. Bytes that cannot be decoded raise MicrosegError."""
    try:
        piped = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer) if path == STDIN else None  # raw: waits for no more
        source = nullcontext(piped) if piped else path.open("rb", buffering=0)
    except OSError as error:
        raise MicrosegError(f"{path}: {error.strerror}") from None
    with source as raw:
        buffered = io.BufferedReader(raw, SAMPLE_BYTES)  # type: ignore[type-var]
        head = buffered.peek()
        codec = encoding or detect(head[: head.rfind(b"\n") + 1] or head)
        try:
            stream = io.TextIOWrapper(
                buffered, "utf-8-sig" if codec.lower() in ("utf-8", "utf8") else codec, newline=newline
            )
        except LookupError:
            raise MicrosegError(f'unknown encoding "{codec}"; try utf-8, gb18030 or utf-16') from None
        try:
            yield stream
        except UnicodeError:
            raise _undecodable(str(path), codec) from None
        finally:
            stream.detach().detach()


def read_text(path: Path, encoding: str | None = None, *, limit: int) -> str:
    """A whole file, with every line ending as \\n. A file over `limit` bytes is refused unread."""
    if path.is_file() and path.stat().st_size > limit:
        raise MicrosegError(f"{path}: larger than the limit of {limit >> 20} MB for this kind of file; split it")
    with open_text(path, encoding) as stream:
        return stream.read()


def line_batches(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Whole lines without their endings, as soon as they arrive, and at most about a megabyte at a time.

    A carriage return inside a line is text, unless the file starts with no other kind of line ending.
    """
    with open_text(path, encoding) as stream:
        decoder = codecs.getincrementaldecoder(stream.encoding)()
        ending, unfinished, seen = "", "", 0
        while data := stream.buffer.read1(BATCH_BYTES):  # type: ignore[attr-defined]
            try:
                text = unfinished + decoder.decode(data)
            except UnicodeDecodeError as error:
                line = seen + 1 + error.object.count(b"\n", 0, error.start)
                raise _undecodable(f"{path}:{line}", stream.encoding) from None
            ending = ending or ("\n" if "\n" in text else "\r" if "\r" in text[:-1] else "")
            *lines, unfinished = text.replace("\r\n", "\n").split(ending or "\n")
            if len(unfinished) > LINE_LIMIT:
                raise MicrosegError(
                    f"{path}:{seen + 1}: a line is over the limit of {LINE_LIMIT:,} characters; split it"
                )
            seen += len(lines)
            if lines:
                yield lines
        if last := unfinished + decoder.decode(b"", final=True):
            yield [last.removesuffix("\r")]


def _undecodable(place: str, codec: str) -> MicrosegError:
    return MicrosegError(
        f"{place}: not {codec.removesuffix('-sig')} text throughout; save it as UTF-8, or give --encoding"
    )
