"""Making Tokens, and jieba's pairs. In Python that costs more than all of cutting, mostly in the garbage collector."""

import gc
from typing import Any, TypeVar

from numba import types

from microseg.runtime.kernel.buffer import as_object, drop, keep, new_int, new_list, reference_to, set_item
from microseg.runtime.kernel.compiling import entry_point
from microseg.runtime.kernel.native import call, kernel
from microseg.runtime.token import Token

T = TypeVar("T")

_ADDRESS = types.intp
get_item = types.ExternalFunction("PyList_GetItem", _ADDRESS(_ADDRESS, types.intp))
length_of = types.ExternalFunction("PyUnicode_GetLength", types.intp(_ADDRESS))
character_at = types.ExternalFunction("PyUnicode_ReadChar", types.uint32(_ADDRESS, types.intp))
new_tuple = types.ExternalFunction("PyTuple_New", _ADDRESS(types.intp))
get_field = types.ExternalFunction("PyTuple_GetItem", _ADDRESS(_ADDRESS, types.intp))
set_field = types.ExternalFunction("PyTuple_SetItem", types.intc(_ADDRESS, types.intp, _ADDRESS))
_type_slot = types.ExternalFunction("PyType_GetSlot", _ADDRESS(_ADDRESS, types.intc))
_new_object = types.ExternalFunction("PyType_GenericAlloc", _ADDRESS(_ADDRESS, types.intp))
_set_attribute = types.ExternalFunction("PyObject_SetAttr", types.intc(_ADDRESS, _ADDRESS, _ADDRESS))
untrack = types.ExternalFunction("PyObject_GC_UnTrack", types.void(_ADDRESS))

TP_NEW = 65  # Py_tp_new, in Python's stable ABI
TEXT, START, END, INFORMAL, FORMAL = range(5)
_PARTS = tuple, Token, False, None


def formal_tokens(words: list[str]) -> list[Token]:
    """A Token for each word, none of them informal."""
    return _tokens()(words, list.__len__(words), _PARTS)


def as_objects(rows: list[Any], kind: type[T]) -> list[T]:
    """Each tuple of strings as an instance of a plain class, with an item in each of its `__slots__`."""
    if not gc.is_tracked(object.__new__(kind)):  # which itself refuses a class that needs more than zeroed memory
        raise TypeError("the class must have slots")
    slots = tuple(vars(kind)["__slots__"])
    return _objects()(rows, list.__len__(rows), kind, slots, len(slots))


@entry_point()
def _objects(rows: list[Any], count: int, kind: object, slots: object, size: int) -> list[Any]:
    objects = new_list(count)
    for index in range(count if objects else 0):
        row = get_item(reference_to(rows), index)
        made = _new_object(reference_to(kind), 0) if row else 0
        is_whole = made != 0
        for slot in range(size):
            value = get_field(row, slot) if is_whole else 0
            is_whole = value != 0 and _set_attribute(made, _part(slots, slot), value) == 0
        if not is_whole:  # an exception is set
            drop(made)
            drop(objects)
            return as_object(0)  # type: ignore[no-any-return]
        untrack(made)
        set_item(objects, index, made)
    return as_object(objects)  # type: ignore[no-any-return]


@entry_point()
def _tokens(word_list: list[str], count: int, parts: object) -> list[Token]:
    """Each is `tuple.__new__(Token, fields)`, since only Python knows all that a tuple holds, such as a cached hash."""
    words, tuple_type, token_type = reference_to(word_list), _part(parts, 0), _part(parts, 1)
    tokens, arguments, fields = new_list(count), new_tuple(1), new_tuple(FORMAL + 1)
    if not (tokens and arguments and fields):
        for made in (tokens, arguments, fields):
            drop(made)
        return as_object(0)  # type: ignore[no-any-return]
    set_field(arguments, 0, fields)  # setting a field takes over a reference, and drops the field's last one
    set_field(fields, INFORMAL, keep(_part(parts, 2)))
    set_field(fields, FORMAL, keep(_part(parts, 3)))
    construct, offset, end = _type_slot(tuple_type, TP_NEW), 0, new_int(0)
    for index in range(count):
        word, token = get_item(words, index), 0
        length = length_of(word) if word else -1
        if length >= 0:
            offset += length
            set_field(fields, TEXT, keep(word))
            set_field(fields, START, end)
            end = new_int(offset)
            set_field(fields, END, keep(end))
            token = call(construct, (token_type, arguments, 0)) if end else 0
        if not token:  # an exception is set
            drop(tokens)
            tokens = 0
            break
        untrack(token)  # it holds nothing that could lead back to it
        set_item(tokens, index, token)
    drop(end)
    drop(arguments)
    return as_object(tokens)  # type: ignore[no-any-return]


@kernel
def _part(parts: object, index: int) -> int:
    return int(get_field(reference_to(parts), index))
