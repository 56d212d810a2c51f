"""The hashes by which the informal head knows some words."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buffer import allocate_text, exact_string, read_string, text_at
from microseg.runtime.kernel.compiling import entry_point
from microseg.runtime.kernel.gaps import fold_text
from microseg.runtime.kernel.informal import word_hash
from microseg.runtime.kernel.native import address_of, call, pointer, release, signed
from microseg.runtime.kernel.tables import SETTLE_GAPS, TRAITS, Tables


def word_hashes(tables: Tables, words: Iterable[str]) -> npt.NDArray[np.uint64]:
    """One for each word."""
    text = "".join(words := list(map(exact_string, words)))
    edges, hashes = np.cumsum([0, *map(len, words)], dtype=np.int64), np.empty(len(words), np.uint64)
    if not _hash_words()(tables.address, text, len(words), address_of(edges), address_of(hashes)):
        raise MemoryError
    return hashes


@entry_point()
def _hash_words(tables: int, string: str, count: int, word_edges: int, hashes: int) -> int:
    """Returns 0 where memory ran out."""
    model, edges = pointer(tables, np.int64), pointer(word_edges, np.int64)
    length = signed(edges[count])
    memory = allocate_text(length)
    if memory:
        text = text_at(memory, length)
        read_string(text, string, length)
        call(model[SETTLE_GAPS], (memory, length, length, model[TRAITS]))
        fold_text(model, text, 0, length + 1)
        for word in range(count):
            pointer(hashes, np.uint64)[word] = word_hash(text, edges[word], edges[word + 1], False)
        release(memory)
    return memory
