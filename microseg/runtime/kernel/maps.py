"""A hash table from 64-bit hashes to small numbers, which never drops an entry.

A slot is 0, or a hash with its low 24 bits replaced by the value. The bits above those choose the first slot to try.
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.native import kernel, pointer, prefetch, signed, trailing_zeros
from microseg.runtime.kernel.vectors import lane_bits, load

Map = npt.NDArray[np.int64]

VALUE_BITS = 24
VALUES = (1 << VALUE_BITS) - 1
AT_ONCE = 8  # slots that a search reads before its first branch
FILTER_BITS = 1 << 18


def make_map(hashes: npt.NDArray[np.uint64], values: npt.NDArray[Any]) -> Map:
    """At most half full. The hashes must be distinct, and the values from 0 to VALUES."""
    slots = np.zeros(1 << (2 * len(hashes)).bit_length(), np.int64)
    order = np.argsort(hashes)  # so that the same entries give the same bytes
    keys = hashes[order].view(np.int64)
    entries, places = keys & ~VALUES | values[order].astype(np.int64), keys >> VALUE_BITS
    while len(entries):
        places &= len(slots) - 1
        is_first = np.zeros(len(entries), np.bool_)
        is_first[np.unique(places, return_index=True)[1]] = True
        fits = is_first & (slots[places] == 0)
        slots[places[fits]] = entries[fits]
        entries, places = entries[~fits], places[~fits] + 1
    return slots


def entries_of(slots: Map) -> tuple[npt.NDArray[np.uint64], npt.NDArray[np.int64]]:
    """The hashes, with their low bits cleared, and the values."""
    entries = slots[slots != 0]
    return (entries & ~VALUES).view(np.uint64), entries & VALUES


def checked_map(slots: npt.NDArray[Any], limit: int = VALUES + 1) -> Map:
    """A private copy, once it is sure that every search ends, and that every value is under `limit`."""
    slots = np.array(slots, np.int64).ravel()
    if slots.all() or len(slots) & len(slots) - 1 or (slots[slots != 0] & VALUES >= limit).any():
        raise ValueError("not a map")
    return slots


def filter_of(hashes: npt.NDArray[np.uint64]) -> npt.NDArray[np.uint8]:
    """For `may_have`: a bit for each hash. Unlike a map, it is small enough to stay in the cache."""
    bits = np.zeros(FILTER_BITS, np.bool_)
    bits[hashes.view(np.int64) >> VALUE_BITS & FILTER_BITS - 1] = True
    return np.packbits(bits, bitorder="little")


@kernel
def may_have(map_filter: int, hashed: Any) -> bool:
    """False only for a hash that the filter was not made of."""
    bit = signed(hashed) >> VALUE_BITS & FILTER_BITS - 1
    return bool(signed(pointer(map_filter, np.uint8)[bit >> 3]) >> (bit & 7) & 1)


@kernel
def prefetch_value(slots: int, size: int, hashed: Any) -> None:
    """Start bringing in the slots that `value_of` will read first."""
    first = slots + 8 * (signed(hashed) >> VALUE_BITS & size - 1)
    prefetch(first)
    prefetch(first + 8 * (AT_ONCE - 1))


@kernel
def value_of(slots: int, size: int, hashed: Any) -> int:
    """The hash's value, or -1."""
    key, entries = signed(hashed), pointer(slots, np.int64)
    place = key >> VALUE_BITS & size - 1
    if place + AT_ONCE < size:
        place += trailing_zeros(lane_bits(_ends_search(load(entries, place, AT_ONCE), key)) | 1 << AT_ONCE)
    while not _ends_search(entries[place], key):
        place = place + 1 & size - 1
    return signed(entries[place] & VALUES | -signed(entries[place] == 0))


@kernel
def _ends_search(entry: Any, key: int) -> Any:
    return (entry == 0) | ((entry ^ key) >> VALUE_BITS == 0)
