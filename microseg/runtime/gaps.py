"""Scoring the gaps of a text.

Each position gathers one row of six weights, from the next character, the shape of three characters, and the n-grams
that start there. The row at position i speaks to the gaps before characters i - 1 to i + 4.
"""

from typing import Any

import numpy as np

from microseg.runtime.buckets import LANES, add_weights, find, mix
from microseg.runtime.tables import CHARACTERS, FOLD, NGRAM_BUCKETS, NGRAMS, SHAPE_WEIGHTS
from microseg.text.buffer import Text
from microseg.text.characters import CLASS, SPACE
from microseg.text.native import Pointer, address, kernel, pointer

LONGEST_NGRAM = 4
FIRST_LANE = -1
BLOCK = 1024  # gaps scored at a time
ROW = 8  # int16 in a row


@kernel
def fold_text(model: Pointer, text: Text, length: int) -> None:
    """Whitespace becomes 0, like the edge of the text, and every astral character 0xFFFF."""
    fold = pointer(model[FOLD], np.int16)
    for i in range(length):
        code = text.codes[i] if text.codes[i] < 0xFFFF else 0xFFFF
        text.folded[i] = 0 if text.traits[i] & CLASS == SPACE else code + fold[code]


@kernel
def shape_at(text: Text, i: int) -> int:
    first, second, third = text.folded[i], text.folded[i + 1], text.folded[i + 2]
    classes = (text.traits[i] & CLASS) << 8 | (text.traits[i + 1] & CLASS) << 4 | text.traits[i + 2] & CLASS
    return int(classes << 3 | (first == second) << 2 | (second == third) << 1 | (first == third))


@kernel
def ngram_hash(four: Any, size: int) -> Any:
    """Of the first `size` of four folded characters, which are packed into a uint64."""
    return mix(four << np.uint64(64 - 16 * size) >> np.uint64(64 - 16 * size), size << 45)


@kernel
def four_at(text: Text, i: int) -> Any:
    return pointer(address(text.folded, i), np.uint64)[0]


@kernel
def score_gaps(model: Pointer, text: Text, length: int) -> None:
    """Fill `text.scores`. A score above 0 favours a cut."""
    characters, shapes = pointer(model[CHARACTERS], np.int64), pointer(model[SHAPE_WEIGHTS], np.int64)
    table, buckets = model[NGRAMS], model[NGRAM_BUCKETS]
    rows, waiting = pointer(text.scratch, np.int16), pointer(text.scratch + 2 * ROW * (BLOCK + LANES), np.int16)
    first = 1
    while first < length:
        block = BLOCK if length - first > BLOCK else length - first
        origin, count = first - FIRST_LANE - (LANES - 1), block + LANES - 1
        for row in range(count):
            halves = pointer(address(rows, ROW * row), np.int64)
            halves[0] = halves[1] = 0
            add_weights(address(rows, ROW * row), characters[text.folded[origin + row + 1]])
            add_weights(address(rows, ROW * row), shapes[shape_at(text, origin + row)])
            waiting[row] = row
        # All the n-grams of one size before any longer one, so that the processor overlaps their cache misses.
        for size in range(2, LONGEST_NGRAM + 1):
            kept = 0
            for index in range(count):
                row = waiting[index]
                _, weights, extends = find(table, buckets, ngram_hash(four_at(text, origin + row), size))
                add_weights(address(rows, ROW * row), weights)
                waiting[kept] = row
                kept += extends
            count = kept
        for gap in range(block):
            score = 0
            for lane in range(LANES):
                score += rows[ROW * (gap + LANES - 1 - lane) + lane]
            text.scores[first + gap] = score
        first += block
