"""The fast model's integer tables, in memory and in weights.safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from microseg.runtime.card import damaged
from microseg.runtime.folding import BMP
from microseg.runtime.kernel.buckets import BUCKET, BUCKET_BYTES, checked_buckets
from microseg.runtime.kernel.buffer import SINGLES
from microseg.runtime.kernel.characters import traits
from microseg.runtime.kernel.native import address_of
from microseg.runtime.kernel.rules import settle_gaps

Array = npt.NDArray[Any]

WEIGHTS = "weights.safetensors"
HUGE_PAGE = 2 << 20
SHAPES = 1 << 15  # three classes, and which of the three characters are equal

# Mostly empty, so stored as runs. A weight table packs eight int8 into each int64, of which six are used.
DIRECT = {
    "fold": (np.int16, BMP),  # what to add to a code point
    "sounds": (np.int16, BMP),  # each character's pinyin syllable, numbered
    "characters": (np.int64, BMP),
    "shapes": (np.int64, SHAPES),
}
HASHED = ("ngrams", "words")

# The kernel finds everything through one array of addresses and sizes.
FOLD, SOUNDS, CHARACTERS, SHAPE_WEIGHTS, NGRAMS, WORDS, TRAITS, SINGLE_WORDS = range(8)
NGRAM_BUCKETS, WORD_BUCKETS, SETTLE_GAPS = range(8, 11)


class Tables:
    """Private copies of a model's arrays. Every size is checked here, and no value can lead the kernel outside them."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        direct = {name: np.array(arrays[name], dtype).reshape(size) for name, (dtype, size) in DIRECT.items()}
        hashed = {name: _aligned(checked_buckets(arrays[name])) for name in HASHED}
        self._owned = (*direct.values(), *hashed.values(), traits(), SINGLES)
        self.arrays = direct | hashed
        self._index = np.array([*map(address_of, self._owned), *map(len, hashed.values()), settle_gaps()], np.int64)
        self.address = address_of(self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self.arrays,)

    @classmethod
    def load(cls, folder: Path) -> "Tables":
        try:
            stored = load_file(folder / WEIGHTS)
            arrays = {name: stored[name].reshape(-1, BUCKET_BYTES).view(BUCKET).ravel() for name in HASHED}
            for name, (_, size) in DIRECT.items():
                values, runs = stored[f"{name}.values"], stored[f"{name}.runs"]
                if values.shape != runs.shape or runs.min() < 0 or runs.max() > size or runs.sum() != size:
                    raise ValueError(name)
                arrays[name] = np.repeat(values, runs)
            return cls(arrays)
        except (OSError, KeyError, TypeError, ValueError, AttributeError, SafetensorError):
            raise damaged(folder / WEIGHTS) from None

    def save(self, folder: Path) -> None:
        stored = {name: self.arrays[name][:, None].view(np.uint8) for name in HASHED}
        for name in DIRECT:
            array = self.arrays[name]
            starts = np.append(0, np.flatnonzero(array[1:] != array[:-1]) + 1)
            stored |= {
                f"{name}.values": array[starts],
                f"{name}.runs": np.diff(starts, append=len(array)).astype(np.int32),
            }
        (folder / WEIGHTS).write_bytes(save(stored))  # save_file would make it unreadable to other users


def _aligned(buckets: Array) -> Array:
    """A copy in which no bucket straddles two cache lines, on huge pages where numpy can ask for them."""
    memory = np.empty(buckets.nbytes + 2 * HUGE_PAGE, np.uint8)
    start = -address_of(memory) % HUGE_PAGE
    memory[start : start + buckets.nbytes] = buckets.view(np.uint8)
    return memory[start : start + buckets.nbytes].view(BUCKET)
