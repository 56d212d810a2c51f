"""The little that the kernels ask of numba: typed pointers, and entry points that start and call quickly.

Kernels take addresses rather than arrays. Unpacking one array argument costs as much as cutting five characters, and a
pointer needs no reference count and no test for a negative index. Whoever passes an address keeps its array alive.
"""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
OBJECT = types.Object(object)  # a Python object, passed as it is
ARGUMENT_TYPES = {int: types.intp, str: OBJECT}

# Casts. numba widens unsigned numbers to uint64, and mixes that with int64 as a float, so kernels cast early.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], Any] = np.uint64

allocate = types.ExternalFunction("PyMem_RawMalloc", types.intp(types.intp))
release = types.ExternalFunction("PyMem_RawFree", types.void(types.intp))


class Pointer(Protocol):
    def __getitem__(self, index: int) -> Any: ...
    def __setitem__(self, index: int, value: Any) -> None: ...


def address_of(array: np.ndarray[Any, Any]) -> int:
    if array.size and array.flags.writeable:  # three times as fast
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return int(array.ctypes.data)


def kernel(function: F) -> F:
    """Compile a function into the entry points that call it."""
    return cast(F, register_jitable(**OPTIONS)(function))


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """A few LLVM instructions that numba has no Python for."""
    return cast(Callable[..., Any], intrinsic(typer))


@instruction
def pointer(_: Any, address: Any, dtype: Any) -> Any:
    """`pointer(address, np.int32)`. Every supported processor allows unaligned addresses."""
    result = types.CPointer(dtype.dtype)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return result(types.intp, dtype), generate


@instruction
def address(_: Any, base: Any, index: Any) -> Any:
    """`address(pointer, index)`: where that item is."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ptrtoint(builder.gep(arguments[0], [arguments[1]]), context.get_value_type(types.intp))

    return types.intp(base, types.intp), generate


@instruction
def prefetch(_: Any, target: Any) -> Any:
    """`prefetch(address)` starts bringing its cache line in, and does not wait."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], byte), number(0), number(3), number(1)])

    return types.void(types.intp), generate


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile, SciPy included, which doubles the time to the first cut."""
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        context.refresh()
        return None

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba notices a change only in the entry point's own file."""
        return super()._index_key(signature, codegen), _kernel_sources()


@cache
def _kernel_sources() -> tuple[float, ...]:
    return tuple(path.stat().st_mtime for path in sorted(Path(__file__).parent.glob("*.py")))


_compiling = threading.Lock()
_compiled: list[Any] = []  # keeps each part's machine code alive


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = njit(**OPTIONS | options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder can be written
        dispatcher._cache = _KernelCache(function)
    kinds = tuple(ARGUMENT_TYPES[kind] for name, kind in function.__annotations__.items() if name != "return")
    with _compiling:
        dispatcher.compile(kinds)
    _compiled.append(dispatcher)
    return dispatcher.overloads[kinds]


def entry(*, nogil: bool = False) -> Callable[[F], Callable[[], F]]:
    """Turn a function of int and str arguments into one that returns its compiled form, cached on disk if possible."""
    return lambda function: cache(lambda: _compile(function, nogil=nogil).entry_point)


def part(function: Callable[[int, int, int, int, int], int]) -> Callable[[], int]:
    """Turn a function of five ints into one that returns its compiled form's address, for `call`.

    numba compiles a kernel again into each entry point. A part is compiled once, and only when it is first needed.
    """

    @cache
    def compiled() -> int:
        result = _compile(function, no_cfunc_wrapper=False, no_cpython_wrapper=True)
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name))

    return compiled


@instruction
def call(_: Any, target: Any, a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    """`call(address, a, b, c, d, e)` runs a part."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments[1:]])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.intp(*[types.intp] * 6), generate
