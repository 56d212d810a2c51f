"""Tables written batch by batch, to a file that appears only when whole, or to standard output."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.files.decoding import STDIN


def refuse_overwriting(target: Path | None, sources: Sequence[Path]) -> None:
    if target is None or not target.exists():
        return
    if target.is_dir():
        raise MicrosegError(f"{target}: is a folder; give --out a file's name")
    if target.is_file() and any(source.exists() and target.samefile(source) for source in sources):
        raise MicrosegError(f"{target}: is also an input; give --out another name")


@contextmanager
def output(target: Path | None) -> Iterator[BinaryIO]:
    """A file is replaced once the block ends well. A device or a named pipe is written to as it is."""
    if target is None or target == STDIN:
        yield sys.stdout.buffer
    elif target.exists() and not target.is_file():
        with target.open("wb") as stream:
            yield stream
    else:
        with replacing(target.resolve()) as partial, partial.open("wb") as stream:
            yield stream


def write_lines(stream: BinaryIO, lines: pa.ChunkedArray) -> None:
    """Write each string and a line ending, without making Python strings."""
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines.cast(pa.large_string()).fill_null("").combine_chunks())
    if len(lines):
        stream.write(pc.binary_join(whole, pa.scalar("\n", pa.large_string()))[0].as_buffer())
        stream.write(b"\n")
    stream.flush()


def write_tables(stream: BinaryIO, tables: Iterable[pa.Table], format: str, *, bom: bool = False) -> None:
    """Write tables of one schema, at least one, as parquet, jsonl, csv or tsv."""
    first = next(tables := iter(tables))
    if format == "parquet":
        with pq.ParquetWriter(stream, first.schema, compression="zstd") as writer:
            for table in chain([first], tables):
                writer.write_table(table)
        return
    for index, table in enumerate(chain([first], tables)):
        frame = pl.DataFrame(table)
        frame.columns = table.column_names  # Polars would invent a name for a column without one
        unfit = [
            name for name, kind in frame.schema.items() if kind == pl.Binary or (format != "jsonl" and kind.is_nested())
        ]
        if unfit:
            raise MicrosegError(f'{format.upper()} cannot hold the column "{unfit[0]}"; write a .parquet file')
        if format == "jsonl":
            text = frame.write_ndjson()
        else:
            frame = frame.with_columns(pl.col(pl.String).replace("", None))  # or each empty cell is written as ""
            text = frame.write_csv(
                separator="," if format == "csv" else "\t", include_header=not index, include_bom=bom and not index
            )
        stream.write(text.encode())
        stream.flush()
