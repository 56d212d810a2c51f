"""The one kernel behind every way of cutting, and its entry points."""

import numpy as np

from microseg.runtime.kernel.buffer import (
    allocate_text,
    as_object,
    out_of_memory,
    read_string,
    read_utf8,
    string_length,
    text_at,
    word_list,
)
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.gaps import score_gaps
from microseg.runtime.kernel.informal import score_words
from microseg.runtime.kernel.native import call, entry, part, pointer, release, signed
from microseg.runtime.kernel.rules import settle_gaps
from microseg.runtime.kernel.tables import SINGLE_WORDS, TRAITS
from microseg.runtime.kernel.userwords import keep_user_words

CERTAIN = 1000  # the score of a gap that a rule has settled


@part
def find_words(tables: int, user_words: int, memory: int, capacity: int, length: int) -> int:
    """Fill `text.starts`, which ends with `length`, and `text.scores` for the gaps. Returns the number of words."""
    model, text = pointer(tables, np.int64), text_at(memory, capacity)
    settle_gaps(text, length, pointer(model[TRAITS], np.int16))
    keep_user_words(memory, capacity, length, user_words)
    score_gaps(model, text, length)
    count = 0
    for i in range(length):
        text.starts[count] = i
        count += (text.gaps[i] == CUT) | ((text.gaps[i] == FREE) & (text.scores[i] > 0))
    text.starts[count] = length
    return count


@part
def flag_words(tables: int, memory: int, capacity: int, count: int, flags: int) -> int:
    """After `find_words`, write an int16 for each word, which is above 0 if it is informal."""
    text = text_at(memory, capacity)
    score_words(pointer(tables, np.int64), text, count)
    for word in range(count):
        pointer(flags, np.int16)[word] = text.scores[word]
    return 0


@entry()
def cut_string(
    finder: int, tables: int, user_words: int, string: str, gap_scores: int, flagger: int, flags: int
) -> list[str]:
    """The words. `finder` and `flagger` are the two parts above; without a flagger, `flags` is not written.

    Unless it is 0, `gap_scores` gets an int16 for each character.
    """
    length, model = string_length(string), pointer(tables, np.int64)
    memory = allocate_text(length)
    if not memory:
        return as_object(out_of_memory())  # type: ignore[no-any-return]
    text = text_at(memory, length)
    read_string(text, string, length)
    count = call(finder, tables, user_words, memory, length, length)
    for i in range(length if gap_scores else 0):
        settled = CERTAIN if text.gaps[i] == CUT else -CERTAIN
        pointer(gap_scores, np.int16)[i] = text.scores[i] if text.gaps[i] == FREE else settled
    if flagger:
        call(flagger, tables, memory, length, count, flags)
    words = word_list(text, string, count, pointer(model[SINGLE_WORDS], np.int64))
    release(memory)
    return as_object(words)  # type: ignore[no-any-return]


@entry(nogil=True)
def cut_rows(
    finder: int,
    tables: int,
    user_words: int,
    data: int,
    offsets: int,
    rows: int,
    longest: int,
    row_starts: int,
    starts: int,
    flagger: int,
    flags: int,
) -> int:
    """Cut UTF-8 rows at int32 `offsets`. Returns the number of words, or -1 where memory ran out.

    Writes Arrow's two levels of int32 offsets, and, given a flagger, the flags.
    """
    memory = allocate_text(longest)
    if not memory:
        return -1
    text, edges, total = text_at(memory, longest), pointer(offsets, np.int32), 0
    for row in range(rows):
        length = read_utf8(text, pointer(data, np.uint8), signed(edges[row]), signed(edges[row + 1]))
        count = call(finder, tables, user_words, memory, longest, length)
        pointer(row_starts, np.int32)[row] = total
        for word in range(count):
            pointer(starts, np.int32)[total + word] = text.offsets[text.starts[word]]
        if flagger:
            call(flagger, tables, memory, longest, count, flags + 2 * total)
        total += count
    pointer(row_starts, np.int32)[rows], pointer(starts, np.int32)[total] = total, edges[rows]
    release(memory)
    return total
