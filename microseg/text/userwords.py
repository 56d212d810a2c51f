"""User words: a table of hashed prefixes, and the search that keeps each match whole."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from microseg.errors import MicrosegError
from microseg.text.buffer import Text
from microseg.text.characters import CUT, JOIN
from microseg.text.folding import code_points
from microseg.text.native import Pointer, address_of, entry, kernel, pointer

LONGEST_WORD = 255
BLOCK = 2048  # characters searched at a time

# A slot is 0, or a prefix's hash with two flags in its low bits. Two of a million prefixes share 62 bits of hash once in
# ten million tables. The table starts with its size less one, and whether any word has only one character.
IS_WORD, IS_PREFIX, FLAGS = 1, 2, 3
HEADER = 2
SLOTS_PER_PREFIX = 3
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class UserWords:
    """An unchanging set of words, so that threads may share it."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = _checked(words)
        self._characters = sum(map(len, self.words))
        self._table = np.zeros(HEADER + (1 << (SLOTS_PER_PREFIX * self._characters // 2 + 64).bit_length()), np.int64)
        self._table[0] = len(self._table) - HEADER - 1
        self._insert(self.words)

    def plus(self, words: Iterable[str]) -> Self:
        """A set with these words too. It copies the table, where that has room, rather than hashing every word again."""
        added = _checked(words)
        characters = self._characters + sum(map(len, added))
        if SLOTS_PER_PREFIX * characters // 2 > len(self._table):
            return type(self)(self.words + added)
        grown = type(self)()
        grown.words, grown._characters, grown._table = self.words + added, characters, self._table.copy()
        grown._insert(added)
        return grown

    def _insert(self, words: tuple[str, ...]) -> None:
        self.address = address_of(self._table) if self.words else 0
        if words:
            codes, lengths = code_points("".join(words)), np.fromiter(map(len, words), np.int64, len(words))
            _insert()(self.address, address_of(codes), address_of(lengths), len(words))


def _checked(words: Iterable[str]) -> tuple[str, ...]:
    if isinstance(words, str | bytes):
        raise TypeError("user words must be a list of strings, not one string")
    words = tuple(words)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"a user word must be a str, not {type(word).__name__}")
        if len(word) > LONGEST_WORD:
            raise MicrosegError(f'the user word "{word[:20]}…" is longer than the limit of {LONGEST_WORD} characters')
    return tuple(filter(None, words))


@kernel
def _extend(prefix: int, code: int) -> int:
    mixed = np.uint64(prefix ^ (code + 1)) * MULTIPLIER
    return np.int64(mixed ^ (mixed >> np.uint64(29)))  # type: ignore[return-value]


@kernel
def _slot(table: Pointer, prefix: int) -> int:
    """Where the prefix is, or would go."""
    slot = prefix >> 32 & table[0]
    while (table[HEADER + slot] != 0) & (table[HEADER + slot] | FLAGS != prefix | FLAGS):
        slot = (slot + 1) & table[0]
    return int(HEADER + slot)


@entry()
def _insert(table_address: int, codes_address: int, lengths_address: int, count: int) -> None:
    table, codes = pointer(table_address, np.int64), pointer(codes_address, np.int32)
    start = 0
    for word in range(count):
        end, prefix = start + pointer(lengths_address, np.int64)[word], 0
        table[1] |= end - start == 1
        for i in range(start, end):
            prefix = _extend(prefix, codes[i])
            table[_slot(table, prefix)] |= prefix & ~FLAGS | (IS_WORD if i + 1 == end else IS_PREFIX)
        start = end


@kernel
def keep_user_words(text: Text, length: int, table: Pointer) -> None:
    """Settle the gaps of each match, leftmost first and then longest, that neither starts nor ends at a JOIN.

    All the prefixes of one length are looked up before any longer one, so that no look-up waits for another.
    """
    prefixes, starts = pointer(text.scratch, np.int64), pointer(text.scratch + 8 * BLOCK, np.int16)
    longest = pointer(text.scratch + 10 * BLOCK, np.int16)
    until, first = 0, 0
    while first < length:
        block = BLOCK if length - first > BLOCK else length - first
        count, size = 0, 1 - table[1]
        for i in range(block):
            longest[i], starts[count] = 0, i
            prefixes[count] = _extend(0, text.codes[first + i]) if size else 0
            count += text.gaps[first + i] < JOIN
        while count:
            count -= first + starts[count - 1] + size == length
            size += 1
            kept = 0
            for index in range(count):
                start = starts[index]
                prefix = _extend(prefixes[index], text.codes[first + start + size - 1])
                flags = table[_slot(table, prefix)]
                longest[start] += (flags & IS_WORD & (text.gaps[first + start + size] < JOIN)) * (size - longest[start])
                starts[kept], prefixes[kept] = start, prefix
                kept += flags >> 1 & 1
            count = kept
        for i in range(first, first + block):
            reach = i + longest[i - first]
            gap = CUT if (reach > i) | (i == until) else text.gaps[i]
            text.gaps[i] = JOIN if i < until else gap
            until = until if (i < until) | (reach == i) else reach
        first += block
