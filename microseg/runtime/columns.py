"""Arrow and Polars columns in, lists of words out. Words are offsets into the column's own bytes: no text is copied."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from microseg.errors import MicrosegError
from microseg.runtime.engines import Engine

Gloss = Callable[[str, str, str], tuple[bool, str | None]]

PIECE_BYTES = 1 << 19  # a thread's share at a time: small enough for its output to stay in the cache
LONGEST_ROW_BYTES = 1 << 30
WORD = pa.struct({"text": pa.string(), "informal": pa.bool_(), "formal": pa.string()})


def map_column(column: Any, engine: Engine, gloss: Gloss | None, threads: int | None) -> Any:
    """Lists of strings or, with `gloss`, of WORD structs, in the library and the shape that the column came in."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    kind = pa.list_(WORD if gloss else pa.string())
    polars = sys.modules.get("polars")

    def pieces(arrow: Any, finish: Callable[[Any], Any]) -> list[Any]:
        chunks = arrow.chunks if isinstance(arrow, pa.ChunkedArray) else [arrow]
        _require_text(arrow.type)
        work = [piece for chunk in chunks for piece in _pieces(chunk)]

        def cut(piece: Any) -> Any:
            return finish(_cut_piece(piece, engine, gloss))

        if len(work) < 2 or (workers := threads or _cores()) == 1:
            return [cut(piece) for piece in work] or [finish(pa.array([], kind))]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(cut, work))

    if isinstance(column, pa.ChunkedArray | pa.Array):
        result = pa.chunked_array(pieces(column, lambda lists: lists), kind)
        if isinstance(column, pa.ChunkedArray) or result.nbytes >= 2**31:
            return result
        return result.chunk(0) if result.num_chunks == 1 else result.combine_chunks()
    if polars and isinstance(column, polars.Series):
        arrow = pa.chunked_array(
            [chunk.to_arrow(compat_level=polars.CompatLevel.newest()) for chunk in column.get_chunks()]
        )
        return polars.concat(pieces(arrow, lambda lists: polars.Series(column.name, lists)), rechunk=False)
    if polars and isinstance(column, polars.Expr):
        dtype = polars.Series(pa.array([], kind)).dtype
        return column.map_batches(lambda series: map_column(series, engine, gloss, threads), dtype, is_elementwise=True)
    raise TypeError(
        f"expected a pyarrow array, or a Polars Series or expression, not {type(column).__name__}; "
        "for a list or a pandas column, pass pyarrow.array(texts)"
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _require_text(kind: Any) -> None:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if kind not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise TypeError(f"expected a column of strings, not of {kind}")


def _pieces(chunk: Any) -> Iterator[Any]:
    """Slices of about PIECE_BYTES each."""
    if pa.types.is_dictionary(chunk.type):
        chunk = chunk.dictionary.cast(pa.large_string()).take(chunk.indices)
    if chunk.type == pa.null():
        chunk = chunk.cast(pa.string())
    if not len(chunk):
        return
    if chunk.type == pa.string_view():  # four int32 a row, of which the first is the length
        sizes = np.frombuffer(chunk.buffers()[1], np.int32)[4 * chunk.offset :: 4][: len(chunk)]
    else:
        sizes = np.diff(_offsets(chunk))
    ends = np.cumsum(sizes, dtype=np.int64)
    if ends[-1] < PIECE_BYTES:
        yield chunk
        return
    if sizes.max() > LONGEST_ROW_BYTES:
        raise MicrosegError(f"row {sizes.argmax()} is longer than the limit of 1 GB; split it")
    edges = np.unique(np.searchsorted(ends, np.arange(PIECE_BYTES, ends[-1], PIECE_BYTES)))
    yield from (chunk[start:end] for start, end in pairwise([0, *edges.tolist(), len(chunk)]) if start < end)


def _offsets(strings: Any) -> Any:
    dtype = np.int32 if strings.type == pa.string() else np.int64
    return np.frombuffer(strings.buffers()[1], dtype)[strings.offset : strings.offset + len(strings) + 1]


def _cut_piece(piece: Any, engine: Engine, gloss: Gloss | None) -> Any:
    nulls = piece.is_null() if piece.null_count else None
    if piece.type == pa.string_view():
        piece = piece.cast(pa.large_string())
    if nulls is not None:
        piece = piece.fill_null("")  # Arrow allows any bytes under a null
    offsets = _offsets(piece)
    data = (piece.buffers()[2] or pa.py_buffer(b""))[int(offsets[0]) : int(offsets[-1])]
    rows = engine.cut_rows(data, (offsets - offsets[0]).astype(np.int32), gloss is not None)
    words = pa.StringArray.from_buffers(len(rows.starts) - 1, pa.py_buffer(rows.starts), data)
    row_starts = pa.Array.from_buffers(pa.int32(), len(rows.row_starts), [None, pa.py_buffer(rows.row_starts)])
    if gloss:
        words = _glossed(words, rows.row_starts, np.flatnonzero(rows.flags), gloss)
    return pa.ListArray.from_arrays(row_starts, words, mask=nulls)


def _glossed(words: Any, row_starts: Any, flagged: Any, gloss: Gloss) -> Any:
    def neighbours(step: int, edges: Any) -> Any:
        return words.take(pa.array(flagged + step, mask=np.isin(edges, row_starts))).fill_null("").to_pylist()

    glosses = list(map(gloss, words.take(flagged).to_pylist(), neighbours(-1, flagged), neighbours(1, flagged + 1)))
    informal, row = np.zeros(len(words), np.bool_), np.zeros(len(words), np.int32)
    informal[flagged], row[flagged] = [is_informal for is_informal, _ in glosses], np.arange(1, len(flagged) + 1)
    formal = pa.array([None, *(formal for _, formal in glosses)], pa.string()).take(row)
    return pa.StructArray.from_arrays([words, pa.array(informal), formal], fields=list(WORD))
