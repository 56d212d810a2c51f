"""Arrow, Polars and pandas columns in, lists of words out.

Words are offsets into the column's own bytes: no text is copied, unless pandas keeps it as Python objects.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, reduce
from itertools import chain, pairwise, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from microseg.errors import MicrosegError
from microseg.runtime.cores import usable_cores
from microseg.runtime.engines import Engine
from microseg.runtime.kernel.cutting import Rows
from microseg.runtime.kernel.views import VIEW_BYTES, write_views
from microseg.runtime.latin import REACH
from microseg.runtime.rewriting import NEARBY, Gloss, Rewriter

PIECE_BYTES = 1 << 18  # a thread's share at a time, at least
LARGEST_PIECE_BYTES = 1 << 21  # since a piece has a fixed cost, a large column is taken in larger ones
LONGEST_ROW_BYTES = 10**9  # and the size of a section, so that one with its last row fits int32 offsets
AS_BYTES = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary(), pa.string_view(): pa.binary_view()}
WORD = pa.struct({"text": pa.string(), "informal": pa.bool_(), "formal": pa.string()})


def cut_column(column: Any, engine: Engine, rewriter: Rewriter | None, threads: int | None) -> Any:
    """Lists of strings or, with a `rewriter`, of WORD structs."""

    def cut(piece: Any, threads: int | None, for_polars: bool) -> Any:
        return _cut(piece, engine, rewriter, threads, views=for_polars)

    return _map_column(column, cut, pa.list_(WORD if rewriter else pa.string()), threads)


def normalize_column(column: Any, engine: Engine, rewriter: Rewriter, paraphrase: bool, threads: int | None) -> Any:
    """Strings. Python sees only the words that the model is sure of, and the neighbours of those that may change."""

    def normalize(piece: Any, threads: int | None, _: bool) -> Any:
        rows, data = _rows(piece, partial(engine.cut_rows, flagged=True, sure=True), threads)
        return _rewritten(piece, rows, data, dict(_rewrites(_words(rows, data), rows, rewriter, paraphrase)))

    return _map_column(column, normalize, pa.large_string(), threads)


def _map_column(column: Any, function: Callable[[Any, int | None, bool], Any], kind: Any, threads: int | None) -> Any:
    """`function(piece, threads, for_polars)` of each piece, in the library and the shape that the column came in."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(column, pandas.Series):
        from microseg.runtime.series import from_arrow, to_arrow

        return from_arrow(_map_column(to_arrow(column), function, kind, threads), column)
    if polars and isinstance(column, polars.Expr):
        dtype = polars.Series(pa.array([], kind)).dtype
        return column.map_batches(
            lambda series: _map_column(series, function, kind, threads), dtype, is_elementwise=True
        )
    if polars and isinstance(column, polars.Series):
        chunks = [chunk.to_arrow(compat_level=polars.CompatLevel.newest()) for chunk in column.get_chunks()]
        pieces = _shared_out(chunks, threads)
        results = _each(lambda piece: function(piece, 1, True), pieces, threads) or [pa.array([], kind)]
        return reduce(polars.Series.append, (polars.Series(column.name, each) for each in results))
    if not isinstance(column, pa.ChunkedArray | pa.Array):
        raise TypeError(
            f"expected a pyarrow array, a pandas or Polars Series, or an expression, not {type(column).__name__}; "
            "for a list, pass pyarrow.array(texts)"
        )
    if isinstance(column, pa.ChunkedArray):
        pieces = _shared_out(column.chunks, threads)
        return pa.chunked_array(_each(lambda piece: function(piece, 1, False), pieces, threads), kind)
    results = [function(section, threads, False) for section in _pieces(column, LONGEST_ROW_BYTES)]
    return pa.chunked_array(results) if len(results) > 1 else results[0] if results else pa.array([], kind)


def _each(function: Callable[[Any], Any], items: Sequence[Any], threads: int | None) -> list[Any]:
    if len(items) < 2 or (workers := threads or usable_cores()) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def _checked_strings(chunk: Any) -> Any:
    """A plain array of strings with sound offsets. Arrow builds arrays unchecked, and then reads where they point."""
    try:
        if pa.types.is_dictionary(chunk.type):
            return _checked_strings(chunk.dictionary).cast(pa.large_string()).take(chunk.indices)
        if chunk.type == pa.null():
            return chunk.cast(pa.string())
        if chunk.type not in AS_BYTES:
            raise TypeError(f"expected a column of strings, not of {chunk.type}")
        chunk.view(AS_BYTES[chunk.type]).validate(full=True)  # as bytes, since checking UTF-8 is slow
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        raise MicrosegError(f"the column is not a valid Arrow array: {error}") from None
    return chunk


def _shared_out(chunks: Sequence[Any], threads: int | None) -> list[Any]:
    """Pieces of the chunks: enough to keep the threads busy, and no more."""
    share = sum(chunk.get_total_buffer_size() for chunk in chunks) // (threads or usable_cores())
    size = min(max(share, PIECE_BYTES), LARGEST_PIECE_BYTES)
    return [piece for chunk in chunks for piece in _pieces(chunk, size)]


def _pieces(chunk: Any, size: int) -> Iterator[Any]:
    """Slices of about `size` bytes each."""
    chunk = _checked_strings(chunk)
    if not len(chunk):
        return
    if chunk.type == pa.string_view():  # four int32 a row, of which the first is the length
        sizes = np.frombuffer(chunk.buffers()[1], np.int32)[4 * chunk.offset :: 4][: len(chunk)]
    else:
        sizes = np.diff(_offsets(chunk))
    ends = np.cumsum(sizes, dtype=np.int64)
    if ends[-1] < size:
        yield chunk
        return
    if sizes.max() > LONGEST_ROW_BYTES:
        raise MicrosegError(f"row {sizes.argmax()} is longer than the limit of 1 GB; split it")
    yield from (chunk[start:end] for start, end in _shares(ends, size))


def _shares(ends: Any, size: int) -> list[tuple[int, int]]:
    """Ranges of rows, given where each row ends."""
    edges = np.searchsorted(ends, np.arange(size, ends[-1], size)).tolist()
    return [(start, end) for start, end in pairwise([0, *edges, len(ends)]) if start < end]


def _offsets(strings: Any) -> Any:
    dtype = np.int32 if strings.type == pa.string() else np.int64
    return np.frombuffer(strings.buffers()[1], dtype)[strings.offset : strings.offset + len(strings) + 1]


def _cut(piece: Any, engine: Engine, rewriter: Rewriter | None, threads: int | None, views: bool) -> Any:
    """One list array, for under 2 GB of text."""
    rows, data = _rows(piece, partial(engine.cut_rows, flagged=bool(rewriter)), threads)
    words = (_views if views else _words)(rows, data)
    if rewriter:
        glosses = _gloss_fields(_words(rows, data), rows.row_starts, np.flatnonzero(rows.flags), rewriter)
        words = pa.StructArray.from_arrays([words, *glosses], WORD.names)
    row_starts = pa.Array.from_buffers(pa.int32(), len(rows.row_starts), [None, pa.py_buffer(rows.row_starts)])
    return pa.ListArray.from_arrays(row_starts, words, mask=piece.is_null() if piece.null_count else None)


def _rows(piece: Any, cut_rows: Callable[[Any, Any], Rows], threads: int | None) -> tuple[Rows, Any]:
    """The words of a piece, and the bytes that they are offsets into."""
    if piece.type == pa.string_view():
        piece = piece.cast(pa.large_string())
    if piece.null_count:
        piece = piece.fill_null("")  # Arrow allows any bytes under a null
    offsets = _offsets(piece)
    data = (piece.buffers()[2] or pa.py_buffer(b""))[int(offsets[0]) : int(offsets[-1])]
    offsets = (offsets - offsets[0]).astype(np.int32)
    shares = _shares(offsets[1:], PIECE_BYTES) if threads != 1 else [(0, len(piece))]
    with _as_utf8():
        return _joined(
            _each(partial(cut_rows, data), [offsets[first : end + 1] for first, end in shares], threads)
        ), data


def _words(rows: Rows, data: Any) -> Any:
    return pa.StringArray.from_buffers(len(rows.starts) - 1, pa.py_buffer(rows.starts), data)


def _views(rows: Rows, data: Any) -> Any:
    """The words as Polars keeps strings."""
    count = len(rows.starts) - 1
    write_views(data, rows.starts, views := pa.allocate_buffer(VIEW_BYTES * count))
    return pa.Array.from_buffers(pa.string_view(), count, [None, views, data])


def _python(array: Any) -> list[Any]:
    with _as_utf8():
        return list(array.to_pylist())


@contextmanager
def _as_utf8() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise MicrosegError("the column holds bytes that are not UTF-8; decode them first") from None


def _joined(shares: list[Rows]) -> Rows:
    """Consecutive ranges of rows as one. Each array of offsets ends with the next one's first."""
    if len(shares) == 1:
        return shares[0]
    firsts = np.cumsum([0, *(share.row_starts[-1] for share in shares)], dtype=np.int32)
    row_starts = [share.row_starts[:-1] + first for share, first in zip(shares, firsts, strict=False)]
    return Rows(
        np.concatenate([*row_starts, firsts[-1:]]),
        np.concatenate([*(share.starts[:-1] for share in shares), shares[-1].starts[-1:]]),
        np.concatenate([share.flags for share in shares]),
    )


def _gloss_fields(words: Any, row_starts: Any, flagged: Any, rewriter: Rewriter) -> tuple[Any, Any]:
    """Each word's `informal` and `formal`, given the indices of those that are `flagged`."""
    glosses = _glosses(words, row_starts, flagged, rewriter)
    informal = flagged[np.array([is_informal for is_informal, _ in glosses], np.bool_)]
    with_formal = flagged[np.array([formal is not None for _, formal in glosses], np.bool_)]
    formals = pa.array([formal for _, formal in glosses if formal is not None], pa.string())
    offsets = np.repeat(_offsets(formals), np.diff(with_formal, prepend=-1, append=len(words)))  # the rest are empty
    buffers = [_bitmap(with_formal, len(words)), pa.py_buffer(offsets), formals.buffers()[2]]
    return (
        pa.Array.from_buffers(pa.bool_(), len(words), [None, _bitmap(informal, len(words))]),
        pa.Array.from_buffers(pa.string(), len(words), buffers),
    )


def _glosses(words: Any, row_starts: Any, flagged: Any, rewriter: Rewriter) -> list[Gloss]:
    """Of the words whose indices are `flagged`. Only those that need their neighbours are given them."""
    texts = _python(words.take(flagged))
    settled = [rewriter.entry(text).gloss for text in texts]
    unsettled = flagged[np.array([gloss is None for gloss in settled], np.bool_)]
    firsts, ends = _row_bounds(row_starts, unsettled[:, None])

    def neighbours(step: int) -> list[list[str]]:
        at = unsettled[:, None] + step * np.arange(1, REACH + 1)
        outside = (at < firsts) | (at >= ends)
        found = words.take(pa.array(at.ravel(), mask=outside.ravel())).fill_null("")
        return _python(pa.FixedSizeListArray.from_arrays(found, REACH))

    around = zip(neighbours(-1), neighbours(1), strict=True)
    return [gloss or rewriter.gloss(text, *next(around)) for text, gloss in zip(texts, settled, strict=True)]


def _row_bounds(row_starts: Any, indices: Any) -> tuple[Any, Any]:
    """For each of these words, the first word of its row, and the first of the next."""
    next_row = np.searchsorted(row_starts, indices, "right")
    return row_starts[next_row - 1], row_starts[next_row]


def _rewrites(words: Any, rows: Rows, rewriter: Rewriter, paraphrase: bool) -> Iterator[tuple[int, bytes]]:
    """The index of each word that is to be replaced, and the UTF-8 that takes its place."""
    sure = np.flatnonzero(rows.flags)
    sure = sure[np.array([rewriter.is_replaceable(word, paraphrase) for word in _python(words.take(sure))], bool)]
    row_firsts, row_ends = _row_bounds(rows.row_starts, sure)
    firsts, ends = np.maximum(sure - NEARBY, row_firsts), np.minimum(sure + NEARBY, row_ends)
    for word, first, end in zip(sure.tolist(), firsts.tolist(), ends.tolist(), strict=True):
        if formal := rewriter.replacement(_python(words[first:end]), word - first, paraphrase):
            yield word, formal.encode()


def _rewritten(piece: Any, rows: Rows, data: Any, rewrites: dict[int, bytes]) -> Any:
    """The piece, with the words at these indices replaced."""
    if not rewrites:
        return piece.cast(pa.large_string())
    replaced, text = np.array(list(rewrites)), memoryview(data)
    starts, ends = rows.starts[replaced], rows.starts[replaced + 1]
    kept = (text[start:end] for start, end in zip([0, *ends.tolist()], [*starts.tolist(), len(text)], strict=True))
    spliced = b"".join(chain.from_iterable(zip_longest(kept, rewrites.values(), fillvalue=b"")))
    growth = np.array(list(map(len, rewrites.values()))) - (ends - starts)
    offsets = rows.starts[rows.row_starts] + np.append(0, growth.cumsum())[np.searchsorted(replaced, rows.row_starts)]
    validity = piece.is_valid().buffers()[1] if piece.null_count else None
    return pa.Array.from_buffers(pa.large_string(), len(piece), [validity, *map(pa.py_buffer, (offsets, spliced))])


def _bitmap(indices: Any, size: int) -> Any:
    """An Arrow buffer of `size` bits, of which these are set."""
    bits = np.zeros(size, np.bool_)
    bits[indices] = True
    return pa.py_buffer(np.packbits(bits, bitorder="little"))
