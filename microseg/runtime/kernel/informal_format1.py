"""The informal head of the models that 0.1.0 stored. The row of word i speaks to words i - 2 to i + 3."""

from typing import Any

import numpy as np

from microseg.runtime.kernel.buckets import LANES, bucket_address, find, mix, place
from microseg.runtime.kernel.buffer import Text
from microseg.runtime.kernel.characters import CLASS
from microseg.runtime.kernel.gaps import fold_text
from microseg.runtime.kernel.native import Pointer, kernel, pointer, prefetch, signed, unsigned
from microseg.runtime.kernel.tables import SOUNDS, WORD_BUCKETS, WORDS

FIRST_LANE = -2
KEYS = WORD, SOUND, FIRST, LAST, SHAPE = tuple(range(5))
KEY_COUNT = len(KEYS)
LONGEST_SHAPE = 5

# A word that is only sometimes informal also has a key with each of these characters: the one on its left and the one
# on its right, and then any within four, wherever it stands. An offset counts back from its start, or on from its end.
CONTEXT_OFFSETS = np.array([-1, 0, -4, -3, -2, -1, 0, 1, 2, 3])
CONTEXT_SALTS = np.array([1, 2, 3, 3, 3, 3, 3, 3, 3, 3]) << 32
CONTEXT_COUNT = len(CONTEXT_OFFSETS)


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
    keys[FIRST] = mix(unsigned(text.folded[start]), FIRST << 32 | size << 16)
    keys[LAST] = mix(unsigned(text.folded[end - 1]), LAST << 32 | size << 16)


@kernel
def context_key(word: Any, salt: Any, character: Any) -> Any:
    return mix(word, salt | character)


@kernel
def score_words(model: Pointer, text: Text, count: int) -> None:
    """Fill `text.scores` for the words at `text.starts`. A score above 0 marks an informal word."""
    keys = pointer(text.scratch, np.uint64)
    fold_text(model, text, text.starts[0] - LANES, text.starts[count] + LANES)
    for word in range(FIRST_LANE, count + LANES):
        text.scores[word] = 0
    for word in range(count):
        start, end = text.starts[word], text.starts[word + 1]
        word_keys(model, text, start, end, keys)
        key, used = 0, KEY_COUNT if text.folded[start] else 0
        for index in range(used):
            prefetch(bucket_address(model[WORDS], place(keys[index], model[WORD_BUCKETS])[0]))
        while key < used:
            bucket, tag = place(keys[key], model[WORD_BUCKETS])
            _, weights, has_context = find(model[WORDS], bucket, tag)
            for lane in range(LANES):
                text.scores[word + FIRST_LANE + lane] += np.int8(weights >> 8 * lane)
            for index in range(CONTEXT_COUNT if key == WORD and has_context else 0):
                at = CONTEXT_OFFSETS[index] + (start if CONTEXT_OFFSETS[index] < 0 else end)
                keys[used] = context_key(keys[WORD], CONTEXT_SALTS[index], signed(text.folded[at]))
                used += 1
            key += 1
