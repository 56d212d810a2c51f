"""Segmented text: space-separated words, word/POS, word_POS, and CoNLL-U. Any word may be `informal|formal`."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from microseg.corpus.schema import Word
from microseg.errors import MicrosegError
from microseg.files.decoding import open_text

Format = Literal["words", "word/pos", "word_pos", "conllu"]
TAGGED: dict[Format, re.Pattern[str]] = {
    "word/pos": re.compile(
        r"(?:\[(?=[^/]))?(.+)/([A-Za-z][\w-]*)(?:\]\w*)?", re.ASCII
    ),  # [中央/n 电台/n]nt is two words
    "word_pos": re.compile(r"(.+)_([A-Za-z][A-Za-z0-9-]*)"),
}
CONLLU_FIELDS = 10
SAMPLE_LINES = 50


def parse_word(token: str) -> Word:
    text, *formal = token.split("|") if token[0] != "|" else [token]
    return text, formal[0] if formal else None


def read_corpus(path: Path, format: Format | None = None, encoding: str | None = None) -> Iterator[list[Word]]:
    """The file's sentences. Without a format, it is told from the file's first lines."""
    format = format or _recognise(path, encoding)
    if format == "conllu":
        yield from _read_conllu(path, encoding)
    elif format == "words":
        yield from ([parse_word(token) for token in line.split()] for _, line in _lines(path, encoding) if line)
    else:
        yield from ([parse_word(word) for word, _ in sentence] for sentence in read_tagged(path, format, encoding))


def read_tagged(path: Path, format: Format, encoding: str | None = None) -> Iterator[list[tuple[str, str]]]:
    """Sentences of (word, tag)."""
    pattern = TAGGED[format]
    for number, line in _lines(path, encoding):
        sentence = []
        for token in line.split():
            if not (match := pattern.fullmatch(token)):
                raise MicrosegError(f'{path}:{number}: "{token[:40]}" has no tag; write each word as {format}')
            sentence.append((match[1], match[2]))
        if sentence:
            yield sentence


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as stream:
        yield from enumerate(map(str.strip, stream), 1)


def _recognise(path: Path, encoding: str | None) -> Format:
    lines = list(islice((line for _, line in _lines(path, encoding) if line), SAMPLE_LINES))
    if path.suffix.lower() == ".conllu" or any(
        re.match(rf"1(\t[^\t]+){{{CONLLU_FIELDS - 1}}}$", line) for line in lines
    ):
        return "conllu"
    tokens = " ".join(lines).split()
    for format, pattern in TAGGED.items():
        if sum(bool(pattern.fullmatch(token)) for token in tokens) * 2 > len(tokens):
            return format
    return "words"


def _read_conllu(path: Path, encoding: str | None) -> Iterator[list[Word]]:
    sentence: list[Word] = []
    for number, line in _lines(path, encoding):
        if not line or line.startswith("#"):
            continue
        fields = line.split("\t")
        if len(fields) != CONLLU_FIELDS:
            raise MicrosegError(
                f"{path}:{number}: {len(fields)} fields, where CoNLL-U has {CONLLU_FIELDS} between tabs"
            )
        if fields[0] == "1" and sentence:
            yield sentence
            sentence = []
        if fields[0].isdigit():  # 1-2 is a range of words, and 1.1 an empty node
            sentence += [(word, None) for word in fields[1].split()]
    if sentence:
        yield sentence
