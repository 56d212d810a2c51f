"""User words: hashed tables of them, and the search that keeps each match whole."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from microseg.errors import MicrosegError
from microseg.runtime.folding import code_points
from microseg.runtime.kernel.buffer import Text, exact_string, text_at
from microseg.runtime.kernel.characters import CUT, JOIN, LAST_CODE
from microseg.runtime.kernel.compiling import entry_point, subroutine
from microseg.runtime.kernel.native import (
    Pointer,
    address,
    address_of,
    call,
    kernel,
    pointer,
    prefetch,
    signed,
    unsigned,
)

LONGEST_WORD = 255
BLOCK = 2048  # characters searched at a time

# One array holds: the number of slots less one; whether any word has one character; the search's address; a byte for
# each such word; a byte for each slot, which filters, with four bits for words and four for their prefixes; and the
# slots, each 0 or the 64-bit hash of a word.
LAST_SLOT, HAS_SINGLES, SEARCH = range(3)  # in int64, and the next two in bytes
SINGLES, FILTER = 24, 24 + LAST_CODE + 1
IS_WORD, IS_PREFIX = 0x01, 0x10
MULTIPLIER = unsigned(0x9E3779B97F4A7C15)


class UserWords:
    """An unchanging set of words, so that threads may share it."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = checked_words(words)
        self._characters = sum(map(len, self.words))
        self._slots = 1 << (self._characters + 1024).bit_length()
        self._table = np.zeros(FILTER // 8 + self._slots // 8 + self._slots, np.int64)
        self._table[LAST_SLOT] = self._slots - 1
        self._insert(self.words)

    def __reduce__(self) -> tuple[Any, ...]:
        return UserWords, (self.words,)

    def __contains__(self, word: object) -> bool:
        return word in self._set

    @cached_property
    def _set(self) -> frozenset[str]:
        return frozenset(self.words)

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
            self._table[SEARCH] = _keep()
            codes, lengths = code_points("".join(words)), np.fromiter(map(len, words), np.int64, len(words))
            _insert()(self.address, address_of(codes), address_of(lengths), len(words))


def checked_words(words: Iterable[str]) -> tuple[str, ...]:
    """The words as plain strings, less any empty one."""
    if isinstance(words, str | bytes):
        raise TypeError("user words must be a list of strings, not one string")
    words = tuple(words)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"a user word must be a str, not {type(word).__name__}")
    words = tuple(filter(None, map(exact_string, words)))
    if len(longest := max(words, key=len, default="")) > LONGEST_WORD:
        raise MicrosegError(f'the user word "{longest[:20]}…" is longer than the limit of {LONGEST_WORD} characters')
    return words


@kernel
def _extend(prefix: int, code: int) -> Any:
    """A prefix of one character is its code point, shifted clear of the next."""
    mixed = unsigned(prefix + code + 1) * MULTIPLIER
    return signed(mixed ^ (mixed >> unsigned(29)))


@kernel
def _filtered(filters: Pointer, last: int, prefix: int) -> Any:
    """IS_WORD and IS_PREFIX, each set wherever it is true of this hash, and seldom otherwise."""
    return filters[prefix >> 32 & last] >> (prefix & 3) & (IS_WORD | IS_PREFIX)


@kernel
def _slots(word_set: int) -> tuple[Pointer, Pointer, int]:
    """The filter, the slots, and the last slot's number, which is also a mask."""
    last = pointer(word_set, np.int64)[LAST_SLOT]
    return pointer(word_set + FILTER, np.int8), pointer(word_set + FILTER + last + 1, np.int64), last


@kernel
def _slot(slots: Pointer, last: int, word: int) -> int:
    """Where the word is, or would go."""
    slot = word >> 32 & last
    while (slots[slot] != 0) & (slots[slot] != word):
        slot = (slot + 1) & last
    return slot


@entry_point()
def _insert(word_set: int, codes_address: int, lengths: int, count: int) -> None:
    (filters, slots, last), codes, start = _slots(word_set), pointer(codes_address, np.int32), 0
    for word in range(count):
        end, prefix = start + pointer(lengths, np.int64)[word], codes[start] << 21
        for i in range(start + 1, end):
            prefix = _extend(prefix, codes[i])
            filters[prefix >> 32 & last] |= (IS_WORD if i + 1 == end else IS_PREFIX) << (prefix & 3)
        if end - start == 1:
            pointer(word_set, np.int64)[HAS_SINGLES] = pointer(word_set + SINGLES, np.int8)[codes[start]] = 1
        else:
            slots[_slot(slots, last, prefix)] = prefix
        start = end


@kernel
def keep_user_words(memory: int, capacity: int, length: int, word_set: int) -> None:
    """Settle the gaps of each match, leftmost first and then longest, that neither starts nor ends at a JOIN."""
    if word_set:
        call(pointer(word_set, np.int64)[SEARCH], (memory, capacity, length, word_set))


@subroutine
def _keep(memory: int, capacity: int, length: int, word_set: int) -> int:
    text = text_at(memory, capacity)
    starts, longest = pointer(text.scratch, np.int16), pointer(text.scratch + 2 * BLOCK, np.int16)
    first = 0
    while first < length - 1:
        block = BLOCK if length - 1 - first > BLOCK else length - 1 - first
        gaps = pointer(address(text.gaps, first), np.int8)
        for index in range(_find_longest(text, first, block, length, word_set)):
            start = starts[index]
            if gaps[start] < JOIN:  # which also passes over what an earlier match covers
                end, gap = start + longest[start], start + 2
                gaps[start], gaps[start + 1], gaps[end] = CUT, JOIN, CUT
                while gap < end:
                    gaps[gap] = JOIN
                    gap += 1
        first += block
    # A word of one character hides no other match, so these can come last.
    singles, marks = pointer(word_set + SINGLES, np.int8), pointer(address(text.starts, 0), np.int8)
    if pointer(word_set, np.int64)[HAS_SINGLES]:
        marks[-1] = 0
        for i in range(length):
            marks[i] = singles[text.codes[i]]
        for i in range(length):
            marks[i] &= (text.gaps[i] < JOIN) & (text.gaps[i + 1] < JOIN)
        for i in range(length):
            text.gaps[i] |= marks[i - 1] | marks[i]  # FREE is 0, and CUT is 1
    return 0


@kernel
def _find_longest(text: Text, first: int, block: int, length: int, word_set: int) -> int:
    """Count the positions where a word of several characters matches. The scratch memory gets them, and their sizes.

    All the prefixes of one size pass the filter together, with no branch; only those that pass as words are looked up.
    """
    filters, slots, last = _slots(word_set)
    starts, longest = pointer(text.scratch, np.int16), pointer(text.scratch + 2 * BLOCK, np.int16)
    passed, words = pointer(text.scratch + 4 * BLOCK, np.int16), pointer(text.scratch + 6 * BLOCK, np.int16)
    waiting, prefixes = pointer(text.scratch + 8 * BLOCK, np.int16), pointer(text.scratch + 10 * BLOCK, np.int64)
    codes, gaps = pointer(address(text.codes, first), np.int32), pointer(address(text.gaps, first), np.int8)
    for i in range(block):
        prefixes[i] = prefix = _extend(codes[i] << 21, codes[i + 1])
        passed[i] = _filtered(filters, last, prefix)
    hits = 0  # a list grows without a branch: write the next item, and count it only if it belongs
    for i in range(block):
        starts[hits] = waiting[hits] = i
        hits += (passed[i] != 0) & (gaps[i] < JOIN)
    for index in range(hits):
        longest[starts[index]] = 0
    count, size = hits, 2
    while count:
        found = kept = 0
        for index in range(count):
            start = words[found] = waiting[kept] = waiting[index]
            may_be_word, may_go_on = passed[start] & IS_WORD, passed[start] >> 4
            prefetch(address(slots, (prefixes[start] >> 32 & last) * may_be_word))
            found += may_be_word
            kept += may_go_on & (first + start + size < length)
        for index in range(found):
            start = words[index]
            is_match = (slots[_slot(slots, last, prefixes[start])] != 0) & (gaps[start + size] < JOIN)
            longest[start] += is_match * (size - longest[start])
        for index in range(kept):
            start = waiting[index]
            prefixes[start] = prefix = _extend(prefixes[start], codes[start + size])
            passed[start] = _filtered(filters, last, prefix)
        count, size = kept, size + 1
    for index in range(hits):
        start = starts[count] = starts[index]
        count += longest[start] > 0
    return count
