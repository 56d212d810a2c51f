"""Words as Arrow string views, which is how Polars keeps strings. Its own conversion costs a third of the cut."""

from typing import Any

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.compiling import entry_point
from microseg.runtime.kernel.native import address_of, pointer, signed
from microseg.runtime.kernel.vectors import lane_numbers, load, store, where

VIEW_BYTES = 16
LENGTH_BYTES = 4  # with which a view starts
INLINE = 12  # a view holds a string of up to this many bytes, or else its first four and where the rest are


def write_views(data: Any, offsets: npt.NDArray[np.int32], out: Any) -> None:
    """Fill the buffer `out` with a view of each string between `offsets` in the buffer `data`."""
    utf8, views = np.frombuffer(data, np.uint8), np.frombuffer(out, np.uint8)
    edges = np.asarray(offsets, np.int32).ravel()
    if len(views) != VIEW_BYTES * (len(edges) - 1) or not views.flags.writeable:
        raise ValueError("the buffer does not fit the views")
    if not _write_views()(address_of(utf8), len(utf8), address_of(edges), len(edges) - 1, address_of(views)):
        raise ValueError("the offsets must rise, and stay inside the buffer")


@entry_point(nogil=True)
def _write_views(data: int, size: int, starts: int, count: int, views: int) -> bool:
    """Returns False at a string that is not inside the data."""
    for word in range(count):
        start = signed(pointer(starts, np.int32)[word])
        length, view = pointer(starts, np.int32)[word + 1] - start, views + VIEW_BYTES * word
        if (start < 0) | (length < 0) | (start + length > size):
            return False
        source, shown = pointer(data + start - LENGTH_BYTES, np.int8), LENGTH_BYTES + min(length, INLINE)
        if LENGTH_BYTES <= start <= size - INLINE:
            around = load(source, 0, VIEW_BYTES)
            store(pointer(view, np.int8), 0, where(shown > lane_numbers(around), around, 0))
        else:  # too near an end of the data to read a whole view's bytes
            for byte in range(LENGTH_BYTES, VIEW_BYTES):
                pointer(view, np.int8)[byte] = source[byte] if byte < shown else 0
        pointer(view, np.int32)[0] = length
        if length > INLINE:
            pointer(view, np.int64)[1] = start << 32
    return True
