"""User words: hashed tables of them, and the search that keeps each match whole."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from microseg.errors import MicrosegError
from microseg.text.buffer import Text
from microseg.text.characters import CUT, JOIN, LAST_CODE
from microseg.text.folding import code_points
from microseg.text.native import Pointer, address, address_of, entry, kernel, pointer, prefetch

LONGEST_WORD = 255
BLOCK = 2048  # characters searched at a time

# One array holds: the number of slots less one; a bit for each word of one character; a byte for each slot, which
# filters, with four bits for words and four for their prefixes; and the slots, each 0 or the 64-bit hash of a word.
SINGLES, FILTER = 8, 8 + (LAST_CODE + 1) // 8
IS_WORD, IS_PREFIX = 0x01, 0x10
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class UserWords:
    """An unchanging set of words, so that threads may share it."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = checked_words(words)
        self._characters = sum(map(len, self.words))
        self._slots = 1 << (self._characters + 1024).bit_length()
        self._table = np.zeros(FILTER // 8 + self._slots // 8 + self._slots, np.int64)
        self._table[0] = self._slots - 1
        self._insert(self.words)

    def plus(self, words: Iterable[str]) -> Self:
        """A set with these words too. It copies the table, where that has room, rather than hash every word again."""
        added = checked_words(words)
        characters = self._characters + sum(map(len, added))
        if characters >= self._slots:
            return type(self)(self.words + added)
        grown = type(self)()
        grown.words, grown._characters = self.words + added, characters
        grown._slots, grown._table = self._slots, self._table.copy()
        grown._insert(added)
        return grown

    def _insert(self, words: tuple[str, ...]) -> None:
        self.address = address_of(self._table) if self.words else 0
        if words:
            codes, lengths = code_points("".join(words)), np.fromiter(map(len, words), np.int64, len(words))
            _insert()(self.address, address_of(codes), address_of(lengths), len(words))


def checked_words(words: Iterable[str]) -> tuple[str, ...]:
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
def _extend(prefix: int, code: int) -> Any:
    """A prefix of one character is its code point, shifted clear of the next."""
    mixed = np.uint64(prefix + code + 1) * MULTIPLIER
    return np.int64(mixed ^ (mixed >> np.uint64(29)))


@kernel
def _slots(table: int) -> tuple[Pointer, Pointer, int]:
    last = pointer(table, np.int64)[0]
    return pointer(table + FILTER, np.int8), pointer(table + FILTER + last + 1, np.int64), last


@kernel
def _slot(slots: Pointer, last: int, word: int) -> int:
    """Where the word is, or would go."""
    slot = word >> 32 & last
    while (slots[slot] != 0) & (slots[slot] != word):
        slot = (slot + 1) & last
    return slot


@entry()
def _insert(table: int, codes_address: int, lengths: int, count: int) -> None:
    (filters, slots, last), codes, start = _slots(table), pointer(codes_address, np.int32), 0
    for word in range(count):
        end, prefix = start + pointer(lengths, np.int64)[word], codes[start] << 21
        for i in range(start + 1, end):
            prefix = _extend(prefix, codes[i])
            filters[prefix >> 32 & last] |= (IS_WORD if i + 1 == end else IS_PREFIX) << (prefix & 3)
        if end - start == 1:
            pointer(table + SINGLES, np.int8)[codes[start] >> 3] |= 1 << (codes[start] & 7)
        else:
            slots[_slot(slots, last, prefix)] = prefix
        start = end


@kernel
def keep_user_words(text: Text, length: int, table: int) -> None:
    """Settle the gaps of each match, leftmost first and then longest, that neither starts nor ends at a JOIN."""
    longest, left, first = pointer(text.scratch, np.int16), 0, 0
    while first < length:
        block = BLOCK if length - first > BLOCK else length - first
        _find_longest(text, first, block, length, table)
        for i in range(block):  # in arithmetic, since no processor could predict these branches
            ended, left = left == 1, left - 1
            inside = -left >> 63
            is_edge = -np.int64(ended | (longest[i] > 0))
            gap = text.gaps[first + i] & ~is_edge | CUT & is_edge
            text.gaps[first + i] = gap & ~inside | JOIN & inside
            left = left & inside | longest[i] & ~inside
        first += block


@kernel
def _find_longest(text: Text, first: int, block: int, length: int, table: int) -> None:
    """Write the size of the longest match at each position of the block to the start of the scratch memory.

    All the prefixes of one size pass the filter together, with no branch; only those that pass as words are looked up.
    """
    (filters, slots, last), singles = _slots(table), pointer(table + SINGLES, np.int8)
    longest, starts = pointer(text.scratch, np.int16), pointer(text.scratch + 2 * BLOCK, np.int16)
    passed, words = pointer(text.scratch + 4 * BLOCK, np.int16), pointer(text.scratch + 6 * BLOCK, np.int16)
    prefixes = pointer(text.scratch + 8 * BLOCK, np.int64)
    codes, gaps = pointer(address(text.codes, first), np.int32), pointer(address(text.gaps, first), np.int8)
    count, size = 0, 1
    for i in range(block):
        code, may_start = codes[i], gaps[i] < JOIN
        longest[i] = singles[code >> 3] >> (code & 7) & may_start & (gaps[i + 1] < JOIN)
        starts[count], prefixes[count] = i, code << 21
        count += may_start
    while count:
        count -= first + starts[count - 1] + size == length
        for index in range(count):
            prefixes[index] = prefix = _extend(prefixes[index], codes[starts[index] + size])
            passed[index] = filters[prefix >> 32 & last] >> (prefix & 3)
        size += 1
        found = kept = 0
        for index in range(count):
            words[found] = index
            found += passed[index] & IS_WORD
        for index in range(found):
            prefetch(address(slots, prefixes[words[index]] >> 32 & last))
        for index in range(found):
            start, word = starts[words[index]], prefixes[words[index]]
            is_match = (slots[_slot(slots, last, word)] != 0) & (gaps[start + size] < JOIN)
            longest[start] += is_match * (size - longest[start])
        for index in range(count):
            starts[kept], prefixes[kept] = starts[index], prefixes[index]
            kept += passed[index] >> 4 & 1
        count = kept
