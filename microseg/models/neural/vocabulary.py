"""The characters, bigrams and words that a neural model has vectors for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import numpy.typing as npt
import regex

from microseg.runtime.folding import fold

Indices = npt.NDArray[np.int64]

EDGE = " "  # stands before and after every text
LONGEST_WORD = 6  # longer words are unknown

# The rows of the unit table: four character types, two unknowns, then the characters and bigrams.
CHINESE, LATIN, DIGIT, OTHER, UNKNOWN_CHARACTER, UNKNOWN_BIGRAM, FIRST_UNIT = range(7)
# The rows of the word table.
UNKNOWN_WORD, FIRST_WORD = range(2)

_TYPE = regex.compile(r"(\p{Han})|(\p{Latin})|(\d)|(.)", regex.DOTALL)
_ZEROS = str.maketrans("123456789", "0" * 9)


def spelling(text: str) -> str:
    """The text as the neural models read it: folded, with every digit a zero."""
    return fold(text).translate(_ZEROS)


@dataclass(frozen=True)
class Vocabulary:
    units: list[str]  # characters and bigrams
    words: list[str]

    @cached_property
    def _unit_rows(self) -> dict[str, int]:
        return {unit: row for row, unit in enumerate(self.units, FIRST_UNIT)}

    @cached_property
    def _word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words, FIRST_WORD)}

    def unit_rows(self, texts: Sequence[str]) -> Indices:
        """[texts, characters, 4]: each character, its type, and the bigrams to its left and right."""
        find = self._unit_rows.get
        rows = np.zeros((len(texts), max(map(len, texts)), 4), np.int64)
        for row, text in zip(rows, texts, strict=True):
            padded, length = EDGE + text + EDGE, len(text)
            bigrams = [find(padded[start : start + 2], UNKNOWN_BIGRAM) for start in range(length + 1)]
            row[:length, 0] = [find(character, UNKNOWN_CHARACTER) for character in text]
            row[:length, 1] = [(match.lastindex or 0) - 1 for match in _TYPE.finditer(text)]
            row[:length, 2], row[:length, 3] = bigrams[:-1], bigrams[1:]
        return rows

    def word_rows(self, texts: Sequence[str]) -> Indices:
        """[texts, characters, LONGEST_WORD + 2]: at [i, n], the word of n characters that ends just before i."""
        find = self._word_rows.get
        rows = np.full((len(texts), max(map(len, texts)), LONGEST_WORD + 2), UNKNOWN_WORD, np.int64)
        for row, text in zip(rows, texts, strict=True):
            for n in range(1, min(LONGEST_WORD + 1, len(text))):
                row[n : len(text), n] = [find(text[end - n : end], UNKNOWN_WORD) for end in range(n, len(text))]
        return rows

    def save(self, folder: Path) -> None:
        text = json.dumps({"units": self.units, "words": self.words}, ensure_ascii=False)
        (folder / "vocabulary.json").write_text(text, "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "vocabulary.json").read_text("utf-8")))
