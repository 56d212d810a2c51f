"""The fast model's features for a whole training text, found by the kernel's own functions."""

import numpy as np

from microseg.runtime.folding import BMP
from microseg.runtime.kernel.adagrad import Ints
from microseg.runtime.kernel.characters import CLASS
from microseg.runtime.kernel.features import Hashes, Reading, look_up
from microseg.runtime.kernel.gaps import LONGEST_NGRAM, ngram_hash
from microseg.runtime.kernel.informal import CONTEXT_COUNT, CONTEXT_OFFSETS, CONTEXT_SALTS, KEY_COUNT, WORD, context_key
from microseg.runtime.kernel.tables import SHAPES, Array

SIZES = range(2, LONGEST_NGRAM + 1)
FIRST_NGRAM = BMP + SHAPES  # features are numbered: characters, then shapes, then the n-gram table's entries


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
