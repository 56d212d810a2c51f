"""A text as the kernels see it, and the ways into and out of Python strings."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from numba import types
from numba.core import cgutils

from microseg.runtime.kernel.native import OBJECT, Pointer, address, allocate, instruction, kernel, pointer

LONGEST_TEXT = 1 << 28  # characters
PAD = 16  # zeros on both sides, so that looking a little past either end needs no test
ROW_SEPARATOR = 0x1E  # ASCII's, which is whitespace. Rules and scores take it as they do the padding
SCRATCH_BYTES = 1 << 16  # for one block of the scorer, or of the user-word search
BYTES_PER_CHARACTER = 8 + 4 + 4 + 4 + 4 + 2 + 2 + 2 + 1

string_length = types.ExternalFunction("PyUnicode_GetLength", types.intp(OBJECT))
_copy_string = types.ExternalFunction("PyUnicode_AsUCS4", types.intp(OBJECT, types.intp, types.intp, types.intc))
new_list = types.ExternalFunction("PyList_New", types.intp(types.intp))
set_item = types.ExternalFunction("PyList_SetItem", types.intc(types.intp, types.intp, types.intp))
new_int = types.ExternalFunction("PyLong_FromSsize_t", types.intp(types.intp))
_append = types.ExternalFunction("PyList_Append", types.intc(OBJECT, types.intp))
_add_reference = types.ExternalFunction("Py_IncRef", types.void(types.intp))
drop = types.ExternalFunction("Py_DecRef", types.void(types.intp))
out_of_memory = types.ExternalFunction("PyErr_NoMemory", types.intp())

# Half of all words have one character. Each is made once and kept here, as Python itself does for Latin-1.
SINGLES = np.zeros(0x10000, np.int64)


class Text(NamedTuple):
    hashes: Pointer  # uint64: of each prefix of the text, and later of each word
    codes: Pointer  # int32 code points
    offsets: Pointer  # int32: where each character starts in UTF-8
    starts: Pointer  # int32: the character at which each word starts
    chosen: Pointer  # int32: a step's own list of words or places
    scores: Pointer  # int16: of each gap, and later of each word as informal
    folded: Pointer  # uint16
    traits: Pointer  # int16
    gaps: Pointer  # int8: what is settled about the gap before each character
    scratch: int


def exact_string(text: str) -> str:
    """The same characters as a plain str. A subclass may say anything of its length and its slices."""
    return str.__str__(text)


def checked_offsets(data: Any, offsets: npt.NDArray[np.int32]) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.int32]]:
    """A buffer's bytes, and a private copy of offsets that rise and stay inside it."""
    utf8, edges = np.frombuffer(data, np.uint8), np.array(offsets, np.int32).ravel()
    if not len(edges) or edges[0] < 0 or edges[-1] > len(utf8) or (edges[1:] < edges[:-1]).any():
        raise ValueError("the offsets must rise, and stay inside the buffer")
    return utf8, edges


@kernel
def keep(reference: int) -> int:
    """A new reference to the same Python object. Like `drop`, it lets 0 pass."""
    _add_reference(reference)
    return reference


@kernel
def append_number(numbers: object, number: int) -> bool:
    """Append to a Python list, or return False with an exception set."""
    item = new_int(number)
    is_appended = item != 0 and _append(numbers, item) == 0
    drop(item)
    return bool(is_appended)


@kernel
def allocate_text(capacity: int) -> int:
    """Memory for `text_at`, or 0. The caller releases it."""
    return int(allocate(SCRATCH_BYTES + (capacity + 2 * PAD) * BYTES_PER_CHARACTER))


@kernel
def text_at(memory: int, capacity: int) -> Text:
    size, start = capacity + 2 * PAD, memory + SCRATCH_BYTES
    return Text(
        pointer(start + 8 * PAD, np.uint64),
        pointer(start + 8 * size + 4 * PAD, np.int32),
        pointer(start + 12 * size + 4 * PAD, np.int32),
        pointer(start + 16 * size + 4 * PAD, np.int32),
        pointer(start + 20 * size + 4 * PAD, np.int32),
        pointer(start + 24 * size + 2 * PAD, np.int16),
        pointer(start + 26 * size + 2 * PAD, np.uint16),
        pointer(start + 28 * size + 2 * PAD, np.int16),
        pointer(start + 30 * size + PAD, np.int8),
        memory,
    )


@kernel
def clear(text: Text, start: int) -> None:
    for i in range(PAD):
        text.codes[start + i] = 0
    for i in range(PAD):
        text.traits[start + i] = 0


@kernel
def is_edge(text: Text, at: int) -> bool:
    """Whether this is past an end of the text, or of a row."""
    return bool(text.codes[at] == 0 or text.codes[at] == ROW_SEPARATOR)


@kernel
def read_string(text: Text, string: str, length: int) -> None:
    _copy_string(string, address(text.codes, 0), length, 0)


@kernel
def text_of(string: str, length: int) -> int:
    """New memory that holds a string, which the caller releases; or 0, with an exception set."""
    if length < 0:  # not a string
        return 0
    memory = allocate_text(length) if length <= LONGEST_TEXT else 0
    if not memory:
        return int(out_of_memory())
    read_string(text_at(memory, length), string, length)
    return memory


@instruction
def reference_to(_: Any, given: Any) -> Any:
    """A borrowed reference to one of an entry point's arguments."""
    return types.intp(OBJECT), lambda _, builder, __, arguments: builder.ptrtoint(arguments[0], cgutils.intp_t)


@instruction
def as_object(_: Any, reference: Any) -> Any:
    """Hand a new reference to the Python caller. 0 raises the exception that is set."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(OBJECT))

    return OBJECT(types.intp), generate
