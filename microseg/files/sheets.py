"""Small sheets that people edit, such as dictionaries and review files."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.decoding import read_text
from microseg.files.rows import SAMPLE_ROWS, Row, delimited_rows, find_delimiter, is_blank, plain_name, workbook_rows

SHEET_LIMIT = 32 << 20  # bytes
_PADDING = " \t\r\n\u3000\xa0\u200b\ufeff"
_GUARD = re.compile(r"^'(?=[=+\-@])")


def read_sheet(
    path: Path, columns: Mapping[str, Collection[str]], unnamed: Sequence[str], encoding: str | None = None
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and trimmed cells, by column.

    `columns` gives the other names that a header may use for each column; further columns are left out. A header is a
    row that names the first column. Without one, the cells are the `unnamed` columns in order, and words separated by
    blanks are a first cell and the rest. Titles above a header, blank rows and # comments are skipped.
    """
    rows = _trimmed_rows(path, encoding)
    known = {plain_name(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}

    for index, (line, cells) in enumerate(rows[:SAMPLE_ROWS]):
        header = cells if len(cells) > 1 else cells[0].split()
        names = [known.get(plain_name(cell), "") for cell in header]
        if sum(map(bool, names)) > 1 or unnamed[0] in map(plain_name, header) or (index == 0 and names == [unnamed[0]]):
            if unnamed[0] not in names:
                raise MicrosegError(f'{path}:{line}: the header has no column "{unnamed[0]}"; add it')
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise MicrosegError(f'{path}:{line}: two columns are both "{twice[0]}"; rename or remove one')
            return [
                (row.line, _record(names, row.cells, len(names))) for row in rows[index + 1 :] if row.cells != cells
            ]
    return [(line, _record(unnamed, cells, 2)) for line, cells in rows]


def _record(names: Sequence[str], cells: list[str], typed_width: int) -> dict[str, str]:
    """A row of one cell was typed with blanks between its `typed_width` columns."""
    if len(cells) == 1:
        cells = cells[0].split(maxsplit=typed_width - 1)
    padded = cells + [""] * len(names)
    return {name: _GUARD.sub("", cell) for name, cell in zip(names, padded, strict=False) if name}


def _trimmed_rows(path: Path, encoding: str | None) -> list[Row]:
    if path.suffix.lower() == ".xlsx":
        rows = list(workbook_rows(path, 8 * SHEET_LIMIT))
    else:
        text = read_text(path, encoding, limit=SHEET_LIMIT)
        if "\0" in text:
            raise MicrosegError(f"{path}: not a text file; save it as CSV (UTF-8) or .xlsx, or give --encoding")
        lines = ["\n" if line.startswith("#") else line + "\n" for line in text.split("\n")]
        head = [line for line in lines if line.strip()][:SAMPLE_ROWS]
        delimiter = find_delimiter(head, ",\t;，" if path.suffix.lower() == ".csv" else "\t,;，")
        rows = list(delimited_rows(path, lines, delimiter, padded=True))
    trimmed = [Row(line, [cell.strip(_PADDING) for cell in cells]) for line, cells in rows]
    return [row for row in trimmed if not is_blank(row.cells) and not row.cells[0].startswith("#")]


def write_sheet(table: pl.DataFrame, stream: BinaryIO) -> None:
    """A CSV file that Excel opens as UTF-8, in which no text becomes a formula, a number or a date."""
    text = pl.col(pl.String).str.strip_chars()
    guarded = table.with_columns(text.str.replace(r"^[=+\-@]", "'$0").str.replace(r"^[0-9.]", "\t$0"))
    guarded.write_csv(stream, include_bom=True, line_terminator="\r\n", quote_style="non_numeric")
