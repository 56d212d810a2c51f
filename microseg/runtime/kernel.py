"""The one kernel behind every way of cutting, and its entry points."""

import numpy as np

from microseg.runtime.gaps import score_gaps
from microseg.runtime.informal import score_words
from microseg.runtime.tables import SINGLE_WORDS, TRAITS
from microseg.text.buffer import (
    Text,
    allocate_text,
    as_object,
    out_of_memory,
    read_string,
    read_utf8,
    string_length,
    text_at,
    word_list,
)
from microseg.text.characters import CUT, FREE
from microseg.text.native import Pointer, entry, kernel, pointer, release, signed
from microseg.text.rules import settle_gaps
from microseg.text.userwords import keep_user_words

CERTAIN = 1000  # the score of a gap that a rule has settled


@kernel
def find_words(model: Pointer, user_words: int, text: Text, length: int) -> int:
    """Fill `text.starts`, which ends with `length`, and `text.scores` for the gaps. Returns the number of words."""
    settle_gaps(text, length, pointer(model[TRAITS], np.int16))
    if user_words:
        keep_user_words(text, length, user_words)
    score_gaps(model, text, length)
    count = 0
    for i in range(length):
        text.starts[count] = i
        count += (text.gaps[i] == CUT) | ((text.gaps[i] == FREE) & (text.scores[i] > 0))
    text.starts[count] = length
    return count


@entry()
def cut_string(tables: int, user_words: int, string: str, gap_scores: int, word_scores: int) -> list[str]:
    """The words. Each of the last two is 0, or the address of an int16 for each character, to be filled."""
    length, model = string_length(string), pointer(tables, np.int64)
    memory = allocate_text(length)
    if not memory:
        return as_object(out_of_memory())  # type: ignore[no-any-return]
    text = text_at(memory, length)
    read_string(text, string, length)
    count = find_words(model, user_words, text, length)
    for i in range(length if gap_scores else 0):
        settled = CERTAIN if text.gaps[i] == CUT else -CERTAIN
        pointer(gap_scores, np.int16)[i] = text.scores[i] if text.gaps[i] == FREE else settled
    if word_scores:
        score_words(model, text, count)
        for i in range(count):
            pointer(word_scores, np.int16)[i] = text.scores[i]
    words = word_list(text, string, count, pointer(model[SINGLE_WORDS], np.int64))
    release(memory)
    return as_object(words)  # type: ignore[no-any-return]


@entry(nogil=True)
def cut_rows(
    tables: int,
    user_words: int,
    data: int,
    offsets: int,
    rows: int,
    longest: int,
    row_starts: int,
    starts: int,
    flags: int,
) -> int:
    """Cut UTF-8 rows at int32 `offsets`. Returns the number of words, or -1 where memory ran out.

    Writes Arrow's two levels of int32 offsets, and, unless `flags` is 0, a byte for each word that is 1 if informal.
    """
    model, memory = pointer(tables, np.int64), allocate_text(longest)
    if not memory:
        return -1
    text, edges, total = text_at(memory, longest), pointer(offsets, np.int32), 0
    for row in range(rows):
        length = read_utf8(text, pointer(data, np.uint8), signed(edges[row]), signed(edges[row + 1]))
        count = find_words(model, user_words, text, length)
        pointer(row_starts, np.int32)[row] = total
        for word in range(count):
            pointer(starts, np.int32)[total + word] = text.offsets[text.starts[word]]
        if flags:
            score_words(model, text, count)
            for word in range(count):
                pointer(flags, np.uint8)[total + word] = text.scores[word] > 0
        total += count
    pointer(row_starts, np.int32)[rows], pointer(starts, np.int32)[total] = total, edges[rows]
    release(memory)
    return total
