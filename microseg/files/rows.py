"""Rows of text cells, from a delimited file or an Excel workbook as people save them."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from microseg.errors import MicrosegError
from microseg.files.decoding import open_text

SAMPLE_ROWS = 50
CELL_LIMIT = 16 << 20  # characters
WORKBOOK_LIMIT = 512 << 20  # bytes, unpacked


class Row(NamedTuple):
    line: int
    cells: list[str]


def plain_name(name: str) -> str:
    """A column's name without the differences that typists make: case, blanks and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def read_rows(path: Path, encoding: str | None, format: str) -> Iterator[Row]:
    """Stream the rows of a csv, tsv or xlsx file. Every cell stays text."""
    if format == "xlsx":
        yield from workbook_rows(path)
        return
    with open_text(path, encoding, newline="") as stream:
        head = list(islice(stream, SAMPLE_ROWS))
        delimiter = find_delimiter(head, "\t,;" if format == "tsv" else ",\t;")
        header = next((line for line in head if delimiter in line), "")
        padded = header.count(delimiter) == header.count(f"{delimiter} ") > 0
        yield from delimited_rows(path, chain(head, stream), delimiter, padded=padded)


def find_delimiter(head: list[str], choices: str) -> str:
    """The choice that splits most lines into one same number of cells; the first, where none splits most of them."""
    csv.field_size_limit(CELL_LIMIT)
    if head and head[0].lower().startswith("sep=") and head[0][4:5] in set(choices):
        return head[0][4]
    sample = "".join(line[:4096] for line in head)

    def agreeing(delimiter: str) -> int:
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
        widths = Counter(len(cells) for cells in rows if not is_blank(cells))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if most > widths[1] or delimiter == choices[0] else 0

    return max(choices, key=agreeing)


def delimited_rows(path: Path, lines: Iterable[str], delimiter: str, *, padded: bool) -> Iterator[Row]:
    """Where `padded`, spaces after a delimiter are no part of the cell."""
    csv.field_size_limit(CELL_LIMIT)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for cells in reader:
            if line > 1 or not (cells and cells[0].lower().startswith("sep=")):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise MicrosegError(
            f'{path}:{line}: a quoted cell does not end rightly ({error}); quote the whole cell and double each " in it'
        ) from None


def workbook_rows(path: Path, limit: int = WORKBOOK_LIMIT) -> Iterator[Row]:
    """The first worksheet that holds anything. A workbook is read whole, so it has a size limit."""
    import fastexcel

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise MicrosegError(f"{path}: unpacks to more than the limit of {limit >> 20} MB; save it as CSV")
        book = fastexcel.read_excel(path)
        sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        rows = next((sheet.to_polars().fill_null("").iter_rows() for sheet in sheets if sheet.height), iter(()))
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise MicrosegError(
            f"{path}: not an .xlsx workbook, or one with a password; save it again from Excel"
        ) from None
    except OSError as error:
        raise MicrosegError(f"{path}: {error.strerror}") from None
    for line, cells in enumerate(rows, 1):
        yield Row(line, list(cells))
