"""Decoding a column's row. Posts mix characters of one and three bytes, so no step branches on a character's size."""

from typing import Any

import numpy as np

from microseg.runtime.kernel.buffer import PAD, Text
from microseg.runtime.kernel.characters import LAST_CODE
from microseg.runtime.kernel.native import Pointer, address, kernel, pointer, trailing_zeros
from microseg.runtime.kernel.vectors import lane_bits, load, store, where

BLOCK = 64  # bytes among which the first of each character are found at once
LAST_CONTINUATION = 0xBF - 256  # as an int8, which puts the bytes that continue a character below all others


@kernel
def read_utf8(text: Text, length: int, data: Pointer, start: int, end: int) -> int:
    """Add to a text, and note each character's offset. Returns the new length. Bad UTF-8 gives some valid code."""
    size, copy = end - start, address(text.hashes, 0)  # unlike the column, the copy has padding to read into
    for i in range(size):
        pointer(copy, np.uint8)[i] = data[start + i]
    pointer(copy + size, np.int32)[0] = 0
    before = length
    for block in range(0, size, BLOCK):
        firsts = lane_bits(load(pointer(copy, np.int8), block, BLOCK) > LAST_CONTINUATION) | (block == 0)
        if size - block < BLOCK:
            firsts &= (1 << size - block) - 1
        while firsts:
            at, firsts = block + trailing_zeros(firsts), firsts & firsts - 1
            text.offsets[length], text.codes[length] = start + at, pointer(copy + at, np.int32)[0]
            length += 1
    for i in range(before, length, PAD):
        store(text.codes, i, _decoded(load(text.codes, i, PAD)))
    return length


@kernel
def _decoded(four_bytes: Any) -> Any:
    """The code point with which the bytes in each lane begin."""
    first = four_bytes & 0xFF
    of_two = (first & 0x1F) << 6 | four_bytes >> 8 & 0x3F
    of_three = (of_two & 0x3FF) << 6 | four_bytes >> 16 & 0x3F
    of_four = (of_three & 0x7FFF) << 6 | four_bytes >> 24 & 0x3F
    of_four = where(of_four > LAST_CODE, LAST_CODE, of_four)
    return where(first > 0xDF, where(first > 0xEF, of_four, of_three), where(first > 0x7F, of_two, first))
