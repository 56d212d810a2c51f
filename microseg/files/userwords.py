"""Files of user words, in jieba's format: a word on each line, then perhaps a count and a tag."""

import re
from collections.abc import Iterable
from pathlib import Path

from microseg.files.decoding import read_text

MAX_BYTES = 256 << 20
ENTRY = re.compile(r"(.+?)(?:[\s,;，]+(\d+))?(?:[\s,;，]+([a-z]+))?")


def parse_entries(lines: Iterable[str]) -> list[tuple[str, int | None]]:
    """Each word with its count."""
    matches = (ENTRY.fullmatch(line.strip().removeprefix("\ufeff")) for line in lines)
    return [(match[1], int(match[2]) if match[2] else None) for match in matches if match]


def read_entries(path: Path, encoding: str | None = None) -> list[tuple[str, int | None]]:
    return parse_entries(read_text(path, encoding, limit=MAX_BYTES).split("\n"))


def read_user_words(path: Path, encoding: str | None = None) -> list[str]:
    """The file's words, but for those with a count of 0, by which jieba deletes a word."""
    return [word for word, count in read_entries(path, encoding) if count != 0]
