"""Making Tokens. In Python that costs more than all of cutting and flagging, much of it in the garbage collector."""

from numba import types

from microseg.runtime.kernel.buffer import as_object, drop, keep, new_list, set_item
from microseg.runtime.kernel.native import entry
from microseg.runtime.token import Token

_ADDRESS = types.intp
_get_item = types.ExternalFunction("PyList_GetItem", _ADDRESS(_ADDRESS, types.intp))
_length = types.ExternalFunction("PyUnicode_GetLength", types.intp(_ADDRESS))
_new_int = types.ExternalFunction("PyLong_FromSsize_t", _ADDRESS(types.intp))
_new_tuple = types.ExternalFunction("PyType_GenericAlloc", _ADDRESS(_ADDRESS, types.intp))
_set_field = types.ExternalFunction("PyTuple_SetItem", types.intc(_ADDRESS, types.intp, _ADDRESS))
_untrack = types.ExternalFunction("PyObject_GC_UnTrack", types.void(_ADDRESS))

FIELDS = len(Token._fields)


def formal_tokens(words: list[str]) -> list[Token]:
    """A Token for each word, none of them informal."""
    return _tokens()(id(words), len(words), id(Token), id(False), id(None))


@entry()
def _tokens(words: int, count: int, kind: int, false: int, none: int) -> list[Token]:
    tokens, offset, start = new_list(count), 0, _new_int(0)
    for index in range(count if tokens else 0):
        word = _get_item(words, index)
        offset += _length(word)
        token, end = _new_tuple(kind, FIELDS), _new_int(offset)
        if not token or not end:  # out of memory
            drop(tokens)
            tokens = 0
            break
        _untrack(token)  # it holds nothing that could lead back to it
        for field, value in enumerate((word, start, end, false, none)):
            keep(value)
            _set_field(token, field, value)
        set_item(tokens, index, token)
        drop(start)
        start = end
    drop(start)
    return as_object(tokens)  # type: ignore[no-any-return]
