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
from microseg.runtime.kernel.characters import traits
from microseg.runtime.kernel.maps import checked_map, entries_of, filter_of
from microseg.runtime.kernel.native import address_of
from microseg.runtime.kernel.pages import packed
from microseg.runtime.kernel.rules import settle_gaps

Array = npt.NDArray[Any]

WEIGHTS = "weights.safetensors"
SHAPES = 1 << 15  # three classes, and which of the three characters are equal

# Mostly empty, so stored as runs. A weight table packs eight int8 into each int64, of which six are used.
DIRECT = {
    "fold": (np.int16, BMP),  # what to add to a code point
    "characters": (np.int64, BMP),
    "shapes": (np.int64, SHAPES),
}
SOUNDS_TABLE = {"sounds": (np.int16, BMP)}  # format 1 only: each character's pinyin syllable, numbered
BUCKETED = ("ngrams", "words")
VECTOR_SIZE = 32
CLASS_BITS = 4  # a value in `forms` is a row of `form_weights`, and then the form's class in these bits
MAPS, MATRICES = ("forms", "cues", "vocabulary"), ("form_weights", "vectors")

# The kernel finds everything through one array of addresses and sizes. The informal head has the last places.
SETTLE_GAPS, TRAITS, FORM_FILTER, SCORED_FILTER, FOLD, CHARACTERS, SHAPE_WEIGHTS, NGRAMS, NGRAM_BUCKETS = range(9)
FORMS, FORM_SLOTS, CUES, CUE_SLOTS, VOCABULARY, VOCABULARY_SLOTS, FORM_WEIGHTS, VECTORS = range(9, 17)
SOUNDS, WORDS, WORD_BUCKETS = range(9, 12)  # in their stead, in format 1


class Tables:
    """Private copies of a model's arrays. Every size is checked here, and no value can lead the kernel outside them."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.is_format_1 = "words" in arrays
        gap_head = _direct(arrays, DIRECT) | {"ngrams": checked_buckets(arrays["ngrams"])}
        self.arrays = packed(gap_head | (_format_1_head(arrays) if self.is_format_1 else _head(arrays)))
        self.gap_arrays = {name: self.arrays[name] for name in gap_head}
        form_filter = filter_of(entries_of(self.arrays.get("forms", np.zeros(0, np.int64)))[0])
        self._owned = (traits(), form_filter, *self.arrays.values())
        index = [settle_gaps(), address_of(traits()), address_of(form_filter), address_of(form_filter)]
        for name, array in self.arrays.items():
            index += [address_of(array), len(array)] if name in (*MAPS, *BUCKETED) else [address_of(array)]
        self._index = np.array(index, np.int64)
        self.address = address_of(self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self.arrays,)

    def scoring_only(self, forms: npt.NDArray[np.uint64]) -> "Tables":
        """The same tables, by which few forms are scored but those with these hashes. Each score stays what it was."""
        narrowed, scored = Tables.__new__(Tables), filter_of(forms)
        vars(narrowed).update(vars(self), _owned=(*self._owned, scored), _index=self._index.copy())
        narrowed._index[SCORED_FILTER], narrowed.address = address_of(scored), address_of(narrowed._index)
        return narrowed

    @classmethod
    def load(cls, folder: Path) -> "Tables":
        try:
            stored = load_file(folder / WEIGHTS)
            arrays = {name: stored[name] for name in (*MAPS, *MATRICES) if name in stored}
            for name in stored.keys() & BUCKETED:
                arrays[name] = stored[name].reshape(-1, BUCKET_BYTES).view(BUCKET).ravel()
            for name, (_, size) in (DIRECT | SOUNDS_TABLE if "words" in stored else DIRECT).items():
                values, runs = stored[f"{name}.values"], stored[f"{name}.runs"]
                if values.shape != runs.shape or runs.min() < 0 or runs.max() > size or runs.sum() != size:
                    raise ValueError(name)
                arrays[name] = np.repeat(values, runs)
            return cls(arrays)
        except (OSError, KeyError, TypeError, ValueError, AttributeError, SafetensorError):
            raise damaged(folder / WEIGHTS) from None

    def save(self, folder: Path) -> None:
        stored = {name: self.arrays[name] for name in (*MAPS, *MATRICES)}
        stored["ngrams"] = self.arrays["ngrams"][:, None].view(np.uint8)
        for name in DIRECT:
            array = self.arrays[name]
            starts = np.append(0, np.flatnonzero(array[1:] != array[:-1]) + 1)
            stored |= {
                f"{name}.values": array[starts],
                f"{name}.runs": np.diff(starts, append=len(array)).astype(np.int32),
            }
        (folder / WEIGHTS).write_bytes(save(stored))  # save_file would make it unreadable to other users


def _direct(arrays: Mapping[str, Array], tables: Mapping[str, tuple[Any, int]]) -> dict[str, Array]:
    return {name: np.array(arrays[name], dtype).reshape(size) for name, (dtype, size) in tables.items()}


def _head(arrays: Mapping[str, Array]) -> dict[str, Array]:
    form_weights = np.array(arrays["form_weights"], np.int8, order="C").reshape(-1, 3 * VECTOR_SIZE)
    vectors = np.array(arrays["vectors"], np.int8, order="C").reshape(-1, VECTOR_SIZE)
    return {
        "forms": checked_map(arrays["forms"], len(form_weights) << CLASS_BITS),
        "cues": checked_map(arrays["cues"]),
        "vocabulary": checked_map(arrays["vocabulary"], len(vectors)),
        "form_weights": form_weights,
        "vectors": vectors,
    }


def _format_1_head(arrays: Mapping[str, Array]) -> dict[str, Array]:
    return _direct(arrays, SOUNDS_TABLE) | {"words": checked_buckets(arrays["words"])}
