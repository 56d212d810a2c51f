"""Scoring each word as informal. The row of word i speaks to words i - 2 to i + 3."""

import numpy as np

from microseg.runtime.buckets import LANES, find, mix
from microseg.runtime.tables import SOUNDS, WORD_BUCKETS, WORDS
from microseg.text.buffer import Text
from microseg.text.characters import CLASS
from microseg.text.native import Pointer, kernel, pointer, signed, unsigned

FIRST_LANE = -2
KEYS = WORD, WITH_LEFT, WITH_RIGHT, SOUND, FIRST, LAST, SHAPE = tuple(range(7))
KEY_COUNT = len(KEYS)
LONGEST_SHAPE = 5


@kernel
def word_keys(model: Pointer, text: Text, start: int, end: int, keys: Pointer) -> None:
    sounds = pointer(model[SOUNDS], np.int16)
    size = end - start if end - start < LONGEST_SHAPE else LONGEST_SHAPE
    word, sound, shape = unsigned(WORD << 32), unsigned(SOUND << 32), unsigned(SHAPE << 32)
    for i in range(start, end):
        word = mix(word, signed(text.folded[i]))
        sound = mix(sound, signed(sounds[text.folded[i]]))
    for i in range(start, start + size):
        shape = mix(shape, text.traits[i] & CLASS)
    keys[WORD], keys[SOUND], keys[SHAPE] = word, sound, shape
    keys[WITH_LEFT] = mix(word, WITH_LEFT << 32 | signed(text.folded[start - 1]))
    keys[WITH_RIGHT] = mix(word, WITH_RIGHT << 32 | signed(text.folded[end]))
    keys[FIRST] = mix(unsigned(text.folded[start]), FIRST << 32 | size << 16)
    keys[LAST] = mix(unsigned(text.folded[end - 1]), LAST << 32 | size << 16)


@kernel
def score_words(model: Pointer, text: Text, count: int) -> None:
    """Fill `text.scores` for the words at `text.starts`. A score above 0 marks an informal word."""
    keys = pointer(text.scratch, np.uint64)
    for word in range(FIRST_LANE, count + LANES):
        text.scores[word] = 0
    for word in range(count):
        word_keys(model, text, text.starts[word], text.starts[word + 1], keys)
        for key in range(KEY_COUNT if text.folded[text.starts[word]] else 0):
            _, weights, _ = find(model[WORDS], model[WORD_BUCKETS], keys[key])
            for lane in range(LANES):
                text.scores[word + FIRST_LANE + lane] += np.int8(weights >> 8 * lane)
