"""Words as Arrow string views, which is how Polars keeps strings. Its own conversion costs a third of the cut."""

from typing import Any

import numpy as np
import pyarrow as pa

from microseg.runtime.kernel.native import address_of, entry, pointer, signed

INLINE = 12  # a view holds a string of up to this many bytes, or else its first four and where the rest are


def as_views(starts: Any, data: Any) -> Any:
    """The strings between int32 offsets into a buffer."""
    count = len(starts) - 1
    views = pa.allocate_buffer(16 * count)
    _write_views()(data.address, data.size, address_of(starts), count, views.address)
    return pa.Array.from_buffers(pa.string_view(), count, [None, views, data])


@entry(nogil=True)
def _write_views(data: int, size: int, starts: int, count: int, views: int) -> None:
    for word in range(count):
        start = signed(pointer(starts, np.int32)[word])
        length, view = pointer(starts, np.int32)[word + 1] - start, views + 16 * word
        if start + 16 <= size:
            head, tail = pointer(data + start, np.int64)[0], pointer(data + start + 4, np.int64)[0]
        else:  # too near the end to read whole numbers
            pointer(view, np.int64)[0] = pointer(view, np.int64)[1] = 0
            for byte in range(min(length, INLINE)):
                pointer(view, np.int8)[byte] = pointer(data + start, np.int8)[byte]
            head, tail = pointer(view, np.int64)[0], pointer(view + 4, np.int64)[0]
        half = 4 * max(length - 4, 0)  # shifted twice, since a shift of 64 is undefined
        pointer(view, np.int64)[0] = length | (head & ~(-1 << 8 * min(length, 4))) << 32
        pointer(view, np.int64)[1] = start << 32 if length > INLINE else tail & ~(-1 << half << half)
