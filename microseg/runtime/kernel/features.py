"""The kernel's view of a text, as arrays for training. It comes from the very functions that cutting uses."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buckets import checked_buckets, find
from microseg.runtime.kernel.buffer import allocate_text, exact_string, read_string, text_at
from microseg.runtime.kernel.compiling import entry_point
from microseg.runtime.kernel.gaps import LONGEST_NGRAM, fold_text, four_at, shape_at
from microseg.runtime.kernel.informal import KEY_COUNT, word_keys
from microseg.runtime.kernel.native import address_of, call, pointer, release
from microseg.runtime.kernel.tables import SETTLE_GAPS, TRAITS, Array, Tables

Hashes = npt.NDArray[np.uint64]


class Reading(NamedTuple):
    fours: Hashes  # the four folded characters from each position
    shapes: npt.NDArray[np.int16]  # of the three characters from each position
    gaps: npt.NDArray[np.int8]  # what the rules settle
    keys: Hashes  # [words, KEY_COUNT]


def read(tables: Tables, text: str, starts: Array | None = None) -> Reading:
    """Read a text, and the words whose first characters are at `starts`."""
    text = exact_string(text)
    length = len(text)
    edges = np.append([] if starts is None else starts, length).astype(np.int64)
    if edges[0] < 0 or (edges[1:] < edges[:-1]).any():
        raise ValueError("the words must start in order, inside the text")
    keys = np.empty((len(edges) - 1, KEY_COUNT), np.uint64)
    reading = Reading(np.empty(length, np.uint64), np.empty(length, np.int16), np.empty(length, np.int8), keys)
    if not _read()(tables.address, text, length, address_of(edges), len(keys), *map(address_of, reading)):
        raise MemoryError
    return reading


def look_up(buckets: Array, hashes: Hashes) -> tuple[npt.NDArray[np.int32], npt.NDArray[np.bool_]]:
    """Each key's entry in a hash table or -1, and whether longer keys begin with it."""
    buckets, hashes = checked_buckets(buckets), np.ascontiguousarray(hashes, np.uint64)
    entries, extends = np.empty(hashes.shape, np.int32), np.empty(hashes.shape, np.bool_)
    _look_up()(len(buckets), hashes.size, *map(address_of, (buckets, hashes, entries, extends)))
    return entries, extends


@entry_point()
def _read(
    tables: int, string: str, length: int, edges: int, words: int, fours: int, shapes: int, gaps: int, keys: int
) -> int:
    """Fill the arrays of a `Reading`. Returns 0 where memory ran out."""
    model, memory = pointer(tables, np.int64), allocate_text(length)
    if memory:
        text, starts = text_at(memory, length), pointer(edges, np.int64)
        read_string(text, string, length)
        call(model[SETTLE_GAPS], (memory, length, length, model[TRAITS]))
        fold_text(model, text, -1, length + LONGEST_NGRAM)
        for i in range(length):
            pointer(fours, np.uint64)[i] = four_at(text, i)
            pointer(shapes, np.int16)[i] = shape_at(text, i)
            pointer(gaps, np.int8)[i] = text.gaps[i]
        for word in range(words):
            word_keys(model, text, starts[word], starts[word + 1], pointer(keys + 8 * KEY_COUNT * word, np.uint64))
        release(memory)
    return memory


@entry_point(nogil=True)
def _look_up(buckets: int, count: int, table: int, hashes: int, entries: int, extends: int) -> None:
    for index in range(count):
        entry, _, is_prefix = find(table, buckets, pointer(hashes, np.uint64)[index])
        pointer(entries, np.int32)[index], pointer(extends, np.int8)[index] = entry, is_prefix
