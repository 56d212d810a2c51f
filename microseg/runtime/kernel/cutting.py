"""The one kernel behind every way of cutting, and its entry points."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel import informal, informal_format1
from microseg.runtime.kernel.buffer import (
    LONGEST_TEXT,
    allocate_text,
    append_number,
    as_object,
    checked_offsets,
    exact_string,
    new_list,
    out_of_memory,
    read_string,
    read_utf8,
    string_length,
    text_at,
    word_list,
)
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.compiling import entry_point, subroutine
from microseg.runtime.kernel.gaps import score_gaps
from microseg.runtime.kernel.native import address_of, call, pointer, release, signed
from microseg.runtime.kernel.tables import SETTLE_GAPS, SINGLE_WORDS, TRAITS, Tables
from microseg.runtime.kernel.userwords import UserWords, keep_user_words

Offsets = npt.NDArray[np.int32]
Scores = npt.NDArray[np.int16]

CERTAIN = 1000  # the score of a gap that a rule has settled
SURE = 35  # in real posts, 98 in 100 of the respellings that score more are informal


class Rows(NamedTuple):
    """A column's words, as offsets into the column's own bytes."""

    row_starts: Offsets  # each row's first word, and then the number of words
    starts: Offsets  # each word's first byte, and then the end of the last
    flags: npt.NDArray[np.bool_]  # whether each word is informal; empty unless asked for


class Cutter:
    """A model's tables and a set of user words, bound to the compiled code."""

    def __init__(self, tables: Tables, user_words: UserWords | None = None) -> None:
        self._owners = tables, user_words
        self._addresses = _find_words(), tables.address, user_words.address if user_words else 0
        self._cut_string = partial(_cut_string(), *self._addresses)
        self._flag_words = _flag_words_format_1 if tables.is_format_1 else _flag_words
        self._sure = 0 if tables.is_format_1 else SURE

    def __reduce__(self) -> tuple[Any, ...]:
        return Cutter, self._owners

    def cut(self, text: str) -> list[str]:
        return self._cut_string(text, 0, 0, None, 0, 0)

    def cut_and_flag(self, text: str) -> tuple[list[str], list[int]]:
        """The words, and the indices of the informal ones."""
        flagged: list[int] = []
        return self._cut_string(text, self._flag_words(), 0, flagged, 0, 0), flagged

    def cut_if_sure(self, text: str) -> tuple[list[str], list[int]]:
        """The same for the words that are surely informal. Where there is none, no word is made."""
        sure: list[int] = []
        return self._cut_string(text, self._flag_words(), self._sure, sure, 1, 0), sure

    def scores(self, text: str) -> tuple[Scores, Scores]:
        """For each character, the score of the gap before it, and of its word as informal."""
        text = exact_string(text)
        scores = np.empty((2, len(text)), np.int16)
        self._cut_string(text, self._flag_words(), 0, [], 0, address_of(scores))
        return scores[0], scores[1]

    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool, sure: bool = False) -> Rows:
        """Cut the UTF-8 rows between `offsets` in a buffer, without the GIL. With `sure`, flag only what is."""
        utf8, edges = checked_offsets(data, offsets)
        most = int(edges[-1] - edges[0]) + 1  # pages that stay unwritten cost nothing
        row_starts, starts = np.empty(len(edges), np.int32), np.empty(most, np.int32)
        flags = np.empty(most if flagged else 0, np.bool_)
        longest, flag_words = int(np.diff(edges).max(initial=0)), self._flag_words() if flagged else 0
        arrays = map(address_of, (utf8, edges, row_starts, starts, flags))
        count = _cut_rows()(*self._addresses, flag_words, self._sure * sure, len(edges) - 1, longest, *arrays)
        if count < 0:
            raise MemoryError
        starts.resize(count + 1, refcheck=False)
        return Rows(row_starts, starts, flags[:count])


@subroutine
def _find_words(tables: int, user_words: int, memory: int, capacity: int, length: int) -> int:
    """Fill `text.starts`, which ends with `length`, and `text.scores` for the gaps. Returns the number of words."""
    model, text = pointer(tables, np.int64), text_at(memory, capacity)
    call(model[SETTLE_GAPS], (memory, capacity, length, model[TRAITS]))
    keep_user_words(memory, capacity, length, user_words)
    score_gaps(model, text, length)
    count = 0
    for i in range(length):
        text.starts[count] = i  # the next character overwrites it, unless a word starts here
        count += (text.gaps[i] == CUT) | ((text.gaps[i] == FREE) & (text.scores[i] > 0))
    text.starts[count] = length
    return count


@subroutine
def _flag_words(tables: int, memory: int, capacity: int, count: int) -> int:
    """After `_find_words`, fill `text.scores` for the words."""
    informal.score_words(pointer(tables, np.int64), text_at(memory, capacity), count)
    return 0


@subroutine
def _flag_words_format_1(tables: int, memory: int, capacity: int, count: int) -> int:
    informal_format1.score_words(pointer(tables, np.int64), text_at(memory, capacity), count)
    return 0


@entry_point()
def _cut_string(
    find_words: int, tables: int, user_words: int, string: str,
    flag_words: int, threshold: int, flagged: object, only_if_flagged: int, scores: int,
) -> list[str]:  # fmt: skip
    """The words. With `flag_words`, the list `flagged` gets the index of each word that scores over `threshold`.

    With `scores`, two int16 a character go there.
    """
    length, model = string_length(string), pointer(tables, np.int64)
    if length < 0:  # not a string
        return as_object(0)  # type: ignore[no-any-return]
    memory = allocate_text(length) if length <= LONGEST_TEXT else 0
    if not memory:
        return as_object(out_of_memory())  # type: ignore[no-any-return]
    text = text_at(memory, length)
    read_string(text, string, length)
    count = call(find_words, (tables, user_words, memory, length, length))
    for i in range(length if scores else 0):
        settled = CERTAIN if text.gaps[i] == CUT else -CERTAIN
        pointer(scores, np.int16)[i] = text.scores[i] if text.gaps[i] == FREE else settled
    if flag_words:
        call(flag_words, (tables, memory, length, count))
    is_wanted = not only_if_flagged
    for word in range(count if flag_words else 0):
        for i in range(text.starts[word], text.starts[word + 1] if scores else 0):
            pointer(scores, np.int16)[length + i] = text.scores[word]
        if text.scores[word] > threshold:
            is_wanted = True
            if not append_number(flagged, word):
                release(memory)
                return as_object(0)  # type: ignore[no-any-return]
    words = word_list(text, string, count, pointer(model[SINGLE_WORDS], np.int64)) if is_wanted else new_list(0)
    release(memory)
    return as_object(words)  # type: ignore[no-any-return]


@entry_point(nogil=True)
def _cut_rows(
    find_words: int, tables: int, user_words: int, flag_words: int, threshold: int, rows: int, longest: int,
    utf8: int, offsets: int, row_starts: int, starts: int, flags: int,
) -> int:  # fmt: skip
    """Fill the arrays of `Rows`. Returns the number of words, or -1 where memory ran out."""
    memory = allocate_text(longest)
    if not memory:
        return -1
    text, edges, total = text_at(memory, longest), pointer(offsets, np.int32), 0
    for row in range(rows):
        length = read_utf8(text, pointer(utf8, np.uint8), signed(edges[row]), signed(edges[row + 1]))
        count = call(find_words, (tables, user_words, memory, longest, length))
        pointer(row_starts, np.int32)[row] = total
        for word in range(count):
            pointer(starts, np.int32)[total + word] = text.offsets[text.starts[word]]
        if flag_words:
            call(flag_words, (tables, memory, longest, count))
            for word in range(count):
                pointer(flags, np.int8)[total + word] = text.scores[word] > threshold
        total += count
    pointer(row_starts, np.int32)[rows], pointer(starts, np.int32)[total] = total, edges[rows]
    release(memory)
    return total
