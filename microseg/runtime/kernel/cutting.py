"""The one kernel behind every way of cutting, and its entry points."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel import informal, informal_format1
from microseg.runtime.kernel.buffer import (
    PAD,
    ROW_SEPARATOR,
    SINGLES,
    Text,
    allocate_text,
    append_number,
    as_object,
    checked_offsets,
    exact_string,
    new_list,
    string_length,
    text_at,
    text_of,
)
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.compiling import entry_point, subroutine
from microseg.runtime.kernel.gaps import LONGEST_NGRAM, score_gaps
from microseg.runtime.kernel.native import Pointer, address_of, call, kernel, pointer, release, signed
from microseg.runtime.kernel.strings import word_list
from microseg.runtime.kernel.tables import SETTLE_GAPS, TRAITS, Tables
from microseg.runtime.kernel.terms import mark_terms, starts_term
from microseg.runtime.kernel.userwords import UserWords, keep_user_words
from microseg.runtime.kernel.utf8 import read_utf8
from microseg.runtime.kernel.vectors import lane_bits, load
from microseg.runtime.kernel.wordsets import CERTAIN, WordSet

Offsets = npt.NDArray[np.int32]
Scores = npt.NDArray[np.int16]


# The kernel finds what it cuts with through one array of addresses.
FIND_WORDS, SCORER, USER_WORDS, MARK_TERMS, TERMS, SINGLE_WORDS = range(6)

# Much of the time for a short text goes on entering and leaving loops, so a column's rows are cut several at a time.
BATCH = 1 << 14  # characters, at least
SEPARATORS = LONGEST_NGRAM  # after each row, so that nothing reads from one row into the next


class Rows(NamedTuple):
    """A column's words, as offsets into the column's own bytes."""

    row_starts: Offsets  # each row's first word, and then the number of words
    starts: Offsets  # each word's first byte, and then the end of the last
    flags: npt.NDArray[np.bool_]  # whether each word is informal; empty unless asked for


class Plan:
    """How to cut: a subroutine that finds the fine words, what it reads, and the terms that join them, if any."""

    def __init__(self, find_words: int, scorer: Any, user_words: UserWords | None, terms: WordSet | None) -> None:
        self._owners = scorer, user_words, terms
        joining = (mark_terms(), terms.address) if terms else (0, 0)
        addresses = find_words, scorer.address, user_words.address if user_words else 0, *joining, address_of(SINGLES)
        self._index = np.array(addresses, np.int64)
        self.address = address_of(self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a plan holds addresses, so it cannot be copied")


class Cutter:
    """A model's tables, a set of user words and, for the coarse grain, the terms, bound to the compiled code."""

    def __init__(self, tables: Tables, user_words: UserWords | None = None, terms: WordSet | None = None) -> None:
        self._owners = tables, user_words, terms
        self._plan, self._fine_plan = (Plan(_find_words(), tables, user_words, each) for each in (terms, None))
        self._cut_string = _cut_string()
        self._flag_words = _flag_words_format_1 if tables.is_format_1 else _flag_words
        self._sure = 0 if tables.is_format_1 else informal.SURE

    def __reduce__(self) -> tuple[Any, ...]:
        return Cutter, self._owners

    def cut(self, text: str) -> list[str]:
        return self._cut_string(self._plan.address, 0, 0, None, 0, 0, text)

    def cut_and_flag(self, text: str) -> tuple[list[str], list[int]]:
        """The words, and the indices of the informal ones. A term of several fine words is never informal."""
        flagged: list[int] = []
        return self._cut_string(self._plan.address, self._flag_words(), 0, flagged, 0, 0, text), flagged

    def cut_if_sure(self, text: str) -> tuple[list[str], list[int]]:
        """The same for the fine words that are surely informal. Where there is none, no word is made."""
        sure: list[int] = []
        return self._cut_string(self._fine_plan.address, self._flag_words(), self._sure, sure, 1, 0, text), sure

    def scores(self, text: str) -> tuple[Scores, Scores]:
        """For each character, the score of the gap before it, and of its fine word as informal."""
        text = exact_string(text)
        scores = np.empty((2, len(text)), np.int16)
        self._cut_string(self._fine_plan.address, self._flag_words(), 0, [], 0, address_of(scores), text)
        return scores[0], scores[1]

    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool, sure: bool = False) -> Rows:
        """Cut the UTF-8 rows between `offsets` in a buffer, without the GIL. With `sure`, as `cut_if_sure` does."""
        utf8, edges = checked_offsets(data, offsets)
        most = int(edges[-1] - edges[0]) + 1  # pages that stay unwritten cost nothing
        row_starts, starts = np.empty(len(edges), np.int32), np.empty(most, np.int32)
        flags = np.empty(most if flagged else 0, np.bool_)
        longest, flag_words = int(np.diff(edges).max(initial=0)), self._flag_words() if flagged else 0
        arrays = map(address_of, (utf8, edges, row_starts, starts, flags))
        plan = self._fine_plan if sure else self._plan
        count = _cut_rows()(plan.address, flag_words, self._sure * sure, len(edges) - 1, longest, *arrays)
        if count < 0:
            raise MemoryError
        starts.resize(count + 1, refcheck=False)
        return Rows(row_starts, starts, flags[:count])


class ScoredText:
    """A text whose gaps some other model has scored. User words and terms are applied to it by the same code."""

    def __init__(self, text: str, gaps: npt.NDArray[np.int8], scores: npt.NDArray[Any]) -> None:
        self.text = exact_string(text)
        self._array = np.append(len(self.text), np.stack([gaps, scores], 1)).astype(np.int32)
        if len(self._array) != 1 + 2 * len(self.text):
            raise ValueError("there must be a gap and a score for each character")
        self.address = address_of(self._array)

    def __reduce__(self) -> tuple[Any, ...]:
        return ScoredText, (self.text, self._array[1::2], self._array[2::2])

    def plan(self, user_words: UserWords | None, terms: WordSet | None) -> Plan:
        return Plan(_find_scored_words(), self, user_words, terms)

    def cut(self, user_words: UserWords | None, terms: WordSet | None) -> list[str]:
        plan = self.plan(user_words, terms)
        return _cut_string()(plan.address, 0, 0, None, 0, 0, self.text)


@kernel
def find_words(plan: int, memory: int, capacity: int, length: int, marks_terms: bool) -> int:
    """Fill `text.starts` with the fine words and then `length`, and perhaps mark the terms. Returns how many words."""
    steps = pointer(plan, np.int64)
    count = call(steps[FIND_WORDS], (steps[SCORER], steps[USER_WORDS], memory, capacity, length))
    if steps[TERMS] and marks_terms:
        call(steps[MARK_TERMS], (memory, capacity, length, count, steps[TERMS]))
    return int(count)


@subroutine
def _find_words(tables: int, user_words: int, memory: int, capacity: int, length: int) -> int:
    model, text = pointer(tables, np.int64), text_at(memory, capacity)
    call(model[SETTLE_GAPS], (memory, capacity, length, model[TRAITS]))
    score_gaps(model, text, length)
    return _decide_gaps(user_words, memory, capacity, length)


@subroutine
def _find_scored_words(scored: int, user_words: int, memory: int, capacity: int, length: int) -> int:
    """`scored` has a length, and then a gap and a score for each character."""
    given, text = pointer(scored, np.int32), text_at(memory, capacity)
    for i in range(length):
        at = 1 + 2 * i if i < given[0] else 0  # so that no other text can lead past the array
        text.gaps[i], text.scores[i] = given[at], given[at + (at > 0)]
    text.gaps[0] = text.gaps[length] = CUT
    return _decide_gaps(user_words, memory, capacity, length)


@kernel
def _decide_gaps(user_words: int, memory: int, capacity: int, length: int) -> int:
    keep_user_words(memory, capacity, length, user_words)
    text, count = text_at(memory, capacity), 0
    for first in range(0, length, PAD):
        gaps, scores = load(text.gaps, first, PAD), load(text.scores, first, PAD)
        cuts = lane_bits((gaps == CUT) | (gaps == FREE) & (scores > 0)) & (1 << min(length - first, PAD)) - 1
        for lane in range(PAD):
            text.starts[count] = first + lane  # the next character overwrites it, unless a word starts here
            count += cuts >> lane & 1
    text.starts[count] = length
    return count


@kernel
def _join_terms(text: Text, count: int) -> int:
    """Leave in `text.starts` and `text.scores` only the coarse words. Returns their number."""
    kept = 0
    for word in range(count):
        score, is_first = text.scores[word], starts_term(text, word)
        text.scores[kept] = score if starts_term(text, word + 1) else -CERTAIN
        text.starts[kept] = text.starts[word]
        kept += is_first
    text.starts[kept] = text.starts[count]
    return kept


@subroutine
def _flag_words(tables: int, memory: int, capacity: int, count: int) -> int:
    """After `find_words`, fill `text.scores` for the words."""
    informal.score_words(pointer(tables, np.int64), text_at(memory, capacity), count)
    return 0


@subroutine
def _flag_words_format_1(tables: int, memory: int, capacity: int, count: int) -> int:
    informal_format1.score_words(pointer(tables, np.int64), text_at(memory, capacity), count)
    return 0


@entry_point()
def _cut_string(
    plan: int, flag_words: int, threshold: int, flagged: object, only_if_flagged: int, scores: int, string: str
) -> list[str]:
    """The words. With `flag_words`, the list `flagged` gets the index of each word that scores over `threshold`.

    With `scores`, two int16 a character go there.
    """
    length, steps = string_length(string), pointer(plan, np.int64)
    memory = text_of(string, length)
    if not memory:
        return as_object(0)  # type: ignore[no-any-return]
    text = text_at(memory, length)
    count = find_words(plan, memory, length, length, True)
    for i in range(length if scores else 0):
        settled = CERTAIN if text.gaps[i] == CUT else -CERTAIN
        pointer(scores, np.int16)[i] = text.scores[i] if text.gaps[i] == FREE else settled
    if flag_words:
        call(flag_words, (steps[SCORER], memory, length, count))
    if steps[TERMS]:
        count = _join_terms(text, count)
    is_wanted = not only_if_flagged
    for word in range(count if flag_words else 0):
        for i in range(text.starts[word], text.starts[word + 1] if scores else 0):
            pointer(scores, np.int16)[length + i] = text.scores[word]
        if text.scores[word] > threshold:
            is_wanted = True
            if not append_number(flagged, word):
                release(memory)
                return as_object(0)  # type: ignore[no-any-return]
    words = (
        word_list(text, string, text.starts, 1, count, pointer(steps[SINGLE_WORDS], np.int64))
        if is_wanted
        else new_list(0)
    )
    release(memory)
    return as_object(words)  # type: ignore[no-any-return]


@entry_point(nogil=True)
def _cut_rows(
    plan: int, flag_words: int, threshold: int, rows: int, longest: int,
    utf8: int, offsets: int, row_starts: int, starts: int, flags: int,
) -> int:  # fmt: skip
    """Fill the arrays of `Rows`. Returns the number of words, or -1 where memory ran out."""
    capacity = BATCH + longest + SEPARATORS
    memory = allocate_text(capacity)
    if not memory:
        return -1
    text, steps, edges = text_at(memory, capacity), pointer(plan, np.int64), pointer(offsets, np.int32)
    firsts, row, total, has_terms = pointer(row_starts, np.int32), 0, 0, steps[TERMS] != 0
    while row < rows:
        stop = _read_batch(text, pointer(utf8, np.uint8), edges, row, rows, firsts)
        words = find_words(plan, memory, capacity, firsts[stop - 1] + SEPARATORS, True)
        start = taken = 0
        while row < stop:
            end, firsts[row] = signed(firsts[row]), total
            count, taken = _take_row(text, taken, words, start, end)
            for word in range(count):  # before flagging, which overwrites the offsets
                pointer(starts, np.int32)[total] = text.offsets[text.starts[word]]
                total += not has_terms or starts_term(text, word)
            if flag_words:
                call(flag_words, (steps[SCORER], memory, capacity, count))
                for word in range(_join_terms(text, count) if has_terms else count):
                    pointer(flags, np.int8)[firsts[row] + word] = text.scores[word] > threshold
            row, start = row + 1, end + SEPARATORS
    firsts[rows], pointer(starts, np.int32)[total] = total, edges[rows]
    release(memory)
    return total


@kernel
def _read_batch(text: Text, utf8: Pointer, edges: Pointer, row: int, rows: int, ends: Pointer) -> int:
    """Read rows from this one on, and note in `ends` where each ends in the text. Returns the next row."""
    length = 0
    while row < rows and length < BATCH:
        ends[row] = length = read_utf8(text, length, utf8, signed(edges[row]), signed(edges[row + 1]))
        for i in range(SEPARATORS):
            text.codes[length + i] = ROW_SEPARATOR
        row, length = row + 1, length + SEPARATORS
    return row


@kernel
def _take_row(text: Text, taken: int, words: int, start: int, end: int) -> tuple[int, int]:
    """Move the words of a batch's next row to the front of `text.starts`, as if it were the whole text.

    Returns their number, and how many of the batch's `words` have been `taken`. No word leaves its row.
    """
    while taken < words and text.starts[taken] <= start:
        taken += 1
    count, text.starts[0] = int(start < end), start
    while taken < words and text.starts[taken] < end:
        text.starts[count] = text.starts[taken]
        count, taken = count + 1, taken + 1
    text.starts[count], text.gaps[start], text.gaps[end] = end, CUT, CUT
    return count, taken
