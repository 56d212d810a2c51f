"""The fast model's features for a whole training text, found by the kernel's own functions."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.models.fast.hash_tables import Hashes, look_up
from microseg.models.fast.linear import Ints
from microseg.runtime.folding import BMP
from microseg.runtime.kernel.buffer import allocate_text, read_string, text_at
from microseg.runtime.kernel.characters import CLASS
from microseg.runtime.kernel.gaps import LONGEST_NGRAM, fold_text, four_at, ngram_hash, shape_at
from microseg.runtime.kernel.informal import (
    CONTEXT_COUNT,
    CONTEXT_OFFSETS,
    CONTEXT_SALTS,
    KEY_COUNT,
    WORD,
    context_key,
    word_keys,
)
from microseg.runtime.kernel.native import Pointer, address_of, entry, pointer, release
from microseg.runtime.kernel.rules import settle_gaps
from microseg.runtime.kernel.tables import SHAPES, TRAITS, Array, Tables

SIZES = range(2, LONGEST_NGRAM + 1)
FIRST_NGRAM = BMP + SHAPES  # features are numbered: characters, then shapes, then the n-gram table's entries


class Reading(NamedTuple):
    fours: Hashes  # the four folded characters from each position
    shapes: npt.NDArray[np.int16]
    gaps: npt.NDArray[np.int8]  # what the rules settle
    keys: Hashes  # [words, KEY_COUNT]


def read(tables: Tables, text: str, starts: Array | None = None) -> Reading:
    """`starts` has the first character of each word."""
    edges = np.append([] if starts is None else starts, len(text)).astype(np.int64)
    size, keys = len(text), np.empty((len(edges) - 1, KEY_COUNT), np.uint64)
    reading = Reading(np.empty(size, np.uint64), np.empty(size, np.int16), np.empty(size, np.int8), keys)
    outputs = np.array([address_of(array) for array in reading])
    if not _read()(tables.address, text, len(text), address_of(edges), len(edges) - 1, address_of(outputs)):
        raise MemoryError
    return reading


def gap_features(reading: Reading, ngrams: Array) -> Ints:
    """[positions, 5]: the next character, the shape, and an n-gram of each size."""
    features = np.full((len(reading.fours), 2 + len(SIZES)), -1, np.int32)
    following = (reading.fours >> np.uint64(16)).astype(np.uint16)
    features[following > 0, 0] = following[following > 0]
    is_text = reading.shapes >> 3 & (CLASS << 8 | CLASS << 4 | CLASS) > 0
    features[is_text, 1] = reading.shapes[is_text] + np.int32(BMP)
    waiting = np.flatnonzero(reading.fours.astype(np.uint32))
    for size in SIZES:
        entries, extends = look_up(ngrams, ngram_hash(reading.fours[waiting], size))
        features[waiting, size] = np.where(entries < 0, -1, entries + FIRST_NGRAM)
        waiting = waiting[extends]
    return features


def context_keys(reading: Reading, starts: Array, words: Array) -> Hashes:
    """[words, CONTEXT_COUNT], for the words with these numbers, none of which is in a margin."""
    at = np.where(CONTEXT_OFFSETS < 0, starts[words, None], starts[words + 1, None]) + CONTEXT_OFFSETS
    keys: Hashes = context_key(reading.keys[words, WORD, None], CONTEXT_SALTS, reading.fours[at].astype(np.uint16))
    return keys


def word_features(reading: Reading, starts: Array, words: Array, table: Array) -> Ints:
    """[all words, KEY_COUNT + CONTEXT_COUNT], filled in for the words with these numbers."""
    features = np.full((len(starts), KEY_COUNT + CONTEXT_COUNT), -1, np.int32)
    features[words, :KEY_COUNT], extends = look_up(table, reading.keys[words])
    mixed = words[extends[:, WORD]]
    features[mixed, KEY_COUNT:] = look_up(table, context_keys(reading, starts, mixed))[0]
    return features


@entry()
def _read(tables: int, string: str, length: int, edges: int, words: int, outputs: int) -> int:
    model: Pointer = pointer(tables, np.int64)
    memory, out = allocate_text(length), pointer(outputs, np.int64)
    if memory:
        text = text_at(memory, length)
        read_string(text, string, length)
        settle_gaps(text, length, pointer(model[TRAITS], np.int16))
        fold_text(model, text, -1, length + LONGEST_NGRAM)
        for i in range(length):
            pointer(out[0], np.uint64)[i] = four_at(text, i)
            pointer(out[1], np.int16)[i] = shape_at(text, i)
            pointer(out[2], np.int8)[i] = text.gaps[i]
        starts = pointer(edges, np.int64)
        for word in range(words):
            word_keys(model, text, starts[word], starts[word + 1], pointer(out[3] + 8 * KEY_COUNT * word, np.uint64))
        release(memory)
    return memory
