"""Words as Arrow string views, which is how Polars keeps strings. Its own conversion costs a third of the cut."""

from typing import Any

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buffer import checked_offsets
from microseg.runtime.kernel.compiling import entry_point
from microseg.runtime.kernel.native import address_of, pointer, signed

VIEW_BYTES = 16
INLINE = 12  # a view holds a string of up to this many bytes, or else its first four and where the rest are


def write_views(data: Any, offsets: npt.NDArray[np.int32], out: Any) -> None:
    """Fill the buffer `out` with a view of each string between `offsets` in the buffer `data`."""
    (utf8, edges), views = checked_offsets(data, offsets), np.frombuffer(out, np.uint8)
    if len(views) != VIEW_BYTES * (len(edges) - 1) or not views.flags.writeable:
        raise ValueError("the buffer does not fit the views")
    _write_views()(address_of(utf8), len(utf8), address_of(edges), len(edges) - 1, address_of(views))


@entry_point(nogil=True)
def _write_views(data: int, size: int, starts: int, count: int, views: int) -> None:
    for word in range(count):
        start = signed(pointer(starts, np.int32)[word])
        length, view = pointer(starts, np.int32)[word + 1] - start, views + VIEW_BYTES * word
        if start + 16 <= size:
            head, tail = pointer(data + start, np.int64)[0], pointer(data + start + 4, np.int64)[0]
        else:  # too near the end to read whole numbers
            pointer(view, np.int64)[0] = pointer(view, np.int64)[1] = 0
            for byte in range(min(length, INLINE)):
                pointer(view, np.int8)[byte] = pointer(data + start, np.int8)[byte]
            head, tail = pointer(view, np.int64)[0], pointer(view + 4, np.int64)[0]
        half = 4 * max(length - 4, 0)  # of the tail's bits: shifted twice, since a shift of 64 is undefined
        head, tail = head & ~(-1 << 8 * min(length, 4)), tail & ~(-1 << half << half)  # zeros after the string
        pointer(view, np.int64)[0] = length | head << 32
        pointer(view, np.int64)[1] = start << 32 if length > INLINE else tail
