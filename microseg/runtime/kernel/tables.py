"""The fast model's integer tables, in memory and in weights.safetensors."""

from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from microseg.runtime.card import damaged
from microseg.runtime.folding import BMP
from microseg.runtime.kernel.buckets import BUCKET
from microseg.runtime.kernel.buffer import SINGLES
from microseg.runtime.kernel.characters import traits
from microseg.runtime.kernel.native import address_of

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
FOLD, SOUNDS, CHARACTERS, SHAPE_WEIGHTS, NGRAMS, WORDS, NGRAM_BUCKETS, WORD_BUCKETS, TRAITS, SINGLE_WORDS = range(10)


class Tables:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays | {name: _aligned(arrays[name]) for name in HASHED}
        addresses = [address_of(self.arrays[name]) for name in (*DIRECT, *HASHED)]
        sizes = [len(self.arrays[name]) for name in HASHED]
        self._index = np.array([*addresses, *sizes, address_of(traits()), address_of(SINGLES)], np.int64)
        self.address = address_of(self._index)

    @classmethod
    def load(cls, folder: Path) -> "Tables":
        """Every size is checked here, because the kernel checks none."""
        try:
            stored = load_file(folder / WEIGHTS)
            arrays = {name: stored[name].view(BUCKET)[:, 0] for name in HASHED}
            for name, (dtype, size) in DIRECT.items():
                if stored[f"{name}.runs"].sum() != size:
                    raise ValueError(name)
                arrays[name] = np.repeat(stored[f"{name}.values"], stored[f"{name}.runs"]).astype(dtype)
            if not all(0 < len(array) < 2**31 for array in arrays.values()):
                raise ValueError
        except (OSError, KeyError, IndexError, ValueError, SafetensorError):
            raise damaged(folder / WEIGHTS) from None
        return cls(arrays)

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
