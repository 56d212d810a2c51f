"""Tables of posts, streamed in batches: CSV, TSV, .xlsx, JSONL and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from microseg.errors import MicrosegError
from microseg.files.decoding import BATCH_BYTES, line_batches
from microseg.files.rows import SAMPLE_ROWS, Row, is_blank, plain_name, read_rows

TEXT_NAMES = (
    *("text", "content", "正文", "内容", "文本", "微博正文", "微博内容", "评论内容", "评论"),
    *("post", "comment", "review", "body", "message", "sentence", "句子"),
)
LONGEST_NAME = 24
PARQUET_BATCH_ROWS = 16_384


def text_column(path: Path, holds_text: Mapping[str, bool], column: str | None) -> str:
    """The column asked for, else the one with a usual name, else the only one that holds text."""
    by_name = {plain_name(name): name for name in reversed(list(holds_text))}
    listed = ", ".join(holds_text)
    if column is not None:
        found = column if column in holds_text else by_name.get(plain_name(column))
        if found is None:
            raise MicrosegError(f'{path}: no column "{column}"; give --column one of: {listed}')
        return found
    choices = [by_name[name] for name in TEXT_NAMES if name in by_name][:1]
    choices = choices or [name for name, is_text in holds_text.items() if is_text]
    if len(choices) != 1:
        raise MicrosegError(f"{path}: cannot tell which column holds the text; give --column one of: {listed}")
    return choices[0]


def sheet_batches(path: Path, column: str | None, encoding: str | None, format: str) -> Iterator[tuple[pa.Table, str]]:
    """Batches of a CSV, TSV or .xlsx file with every cell as text, each with the name of the text column."""
    rows = read_rows(path, encoding, format)
    head = list(islice((row for row in rows if not is_blank(row.cells)), SAMPLE_ROWS))
    if not head:
        return
    top = _header_index(head, column)
    names, body = _distinct(head[top].cells), head[top + 1 :]
    wordy = {index for row in body for index, cell in enumerate(row.cells) if any(map(str.isalpha, cell))}
    name = text_column(path, {name: index in wordy for index, name in enumerate(names)}, column)
    if column is None and (len(name) > LONGEST_NAME or re.search("[，。！？]", name)):
        raise MicrosegError(
            f'{path}:{head[top].line}: this is a post and not a header; add one that names a "text" column'
        )
    for batch in _cell_batches(path, chain(body, rows), len(names)):
        columns = list(zip(*batch, strict=True)) or [()] * len(names)
        yield pa.table([pa.array(cells, pa.string()) for cells in columns], names), name


def _header_index(head: list[Row], column: str | None) -> int:
    """The first row that names the text column, else the first that is no title."""
    wanted = TEXT_NAMES if column is None else (plain_name(column),)
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in head]
    first = next((index for index, count in enumerate(filled) if count > 1), 0)
    named = (index for index, row in enumerate(head[: first + 3]) if set(map(plain_name, row.cells)) & set(wanted))
    return next(named, first)


def _distinct(header: list[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip()
        while name in names:
            name = f"{name}_{number}"
        names.append(name)
    return names


def _cell_batches(path: Path, rows: Iterable[Row], width: int) -> Iterator[list[list[str]]]:
    batch: list[list[str]] = []
    size = 0
    for line, cells in rows:
        if len(cells) != width:
            if not is_blank(cells[width:]):
                raise MicrosegError(
                    f'{path}:{line}: {len(cells)} cells under a header of {width}; put "" around text with a separator'
                )
            cells = (cells + [""] * width)[:width]
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        if joined := "".join(cells).strip():
            batch.append(cells)
            size += len(joined) + 16 * width
    yield batch


class Records(NamedTuple):
    """Some lines of a JSONL file: each as written, its text, and the names of all their fields."""

    lines: list[str]
    texts: list[str | None]
    name: str  # of the text field
    fields: list[str]


def record_batches(path: Path, column: str | None, encoding: str | None) -> Iterator[Records]:
    """Batches of a JSONL file. The text field may be null or absent in some objects."""
    name, seen = None, 0
    for batch in line_batches(path, encoding):
        lines = {number: line.strip() for number, line in enumerate(batch, seen + 1) if line.strip()}
        seen += len(batch)
        if not (records := {number: _record(path, number, line) for number, line in lines.items()}):
            continue
        fields = list(dict.fromkeys(chain.from_iterable(records.values())))
        if name is None:
            wordy = {key for record in records.values() for key, value in record.items() if isinstance(value, str)}
            name = text_column(path, {key: key in wordy for key in fields}, column)
        for number, record in records.items():
            if not isinstance(record.get(name), str | None):
                raise MicrosegError(f'{path}:{number}: "{name}" is not text; quote it, or give --column')
        yield Records(list(lines.values()), [record.get(name) for record in records.values()], name, fields)


def _record(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
        if "\\ud" in line or "\\uD" in line:
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise MicrosegError(
            f"{path}:{number}: half of a surrogate pair, as a cut-off emoji leaves; remove it"
        ) from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep or too long")
        raise MicrosegError(f"{path}:{number}: not JSON ({cause}); write one object on each line") from None
    if not isinstance(record, dict):
        raise MicrosegError(f'{path}:{number}: not an object; write one such as {{"text": "…"}} on each line')
    return record


def parquet_batches(path: Path, column: str | None, *, alone: bool = False) -> Iterator[tuple[pa.Table, str]]:
    """Batches of a Parquet file, each with the name of the text column. `alone` leaves the other columns unread."""
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream, buffer_size=BATCH_BYTES, pre_buffer=False)
            texts = {field.name: _is_text(field.type) for field in file.schema_arrow}
            name = text_column(path, texts, column)
            if not texts[name]:
                raise MicrosegError(f'{path}: column "{name}" does not hold text; give --column')
            if not file.metadata.num_rows:
                yield file.schema_arrow.empty_table(), name
            unpacked = sum(file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups))
            rows = min(PARQUET_BATCH_ROWS, 1 + 4 * BATCH_BYTES * file.metadata.num_rows // (unpacked + 1))
            for batch in file.iter_batches(rows, columns=[name] if alone else None):
                yield pa.Table.from_batches([batch]), name
    except (pa.ArrowException, OSError) as error:
        cause = getattr(error, "strerror", None) or f"not a whole Parquet file ({error}); export it again"
        raise MicrosegError(f"{path}: {cause}") from None


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null())
