"""Rows of text cells, from a delimited file or an Excel workbook as people save them."""

import csv
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import chain, islice, tee
from pathlib import Path

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.decoding import LINE_LIMIT

SAMPLE_ROWS = 50
WORKBOOK_LIMIT = 512 << 20  # bytes, unpacked
Row = tuple[int, list[str]]  # the line that it starts on, and its cells


def plain_name(name: str) -> str:
    """A name without the differences that typists make: case, blanks and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def delimited_rows(path: Path, lines: Iterable[str], delimiters: str, *, typed: bool = False) -> Iterator[Row]:
    """Split `lines` at whichever of the `delimiters` fits them. A `typed` list may pad or quote any cell."""
    csv.field_size_limit(LINE_LIMIT)
    lines, ahead = tee(lines)
    head = [line[:4096] for line in islice(filter(str.strip, islice(ahead, 20 * SAMPLE_ROWS)), SAMPLE_ROWS)]
    del ahead  # or it would keep every line
    if declared := re.fullmatch(r"sep=(.)\s*", "".join(head[:1]), re.IGNORECASE):
        lines = chain(["\n"], islice(lines, 1, None))
    delimiter = declared[1] if declared else max(delimiters, key=lambda one: _fit(head, one, one == delimiters[0]))
    header = next((line for line in head if delimiter in line and not line.startswith("sep=")), "")
    if delimiter == "\t":
        yield from _tab_rows(lines, always_quoted=typed or header.startswith('"'))
        return
    padded = typed or header.count(delimiter) == header.count(f"{delimiter} ") > 0
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise MicrosegError(
            f'{path}:{line}: a quoted cell does not end rightly ({error}); quote the whole cell and double each " in it'
        ) from None


def _fit(head: list[str], delimiter: str, is_default: bool) -> int:
    """How many rows it splits into one same number of cells; 0 if it leaves as many whole, unless it is the default."""
    rows = csv.reader(head, delimiter=delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)
    widths = Counter(len(cells) for cells in rows if any(cells))
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most if most > widths[1] or is_default else 0


def _tab_rows(lines: Iterator[str], always_quoted: bool) -> Iterator[Row]:
    """Most programs write TSV with no quoting. So quotation marks are text, unless Excel could have put them there."""
    numbered = enumerate(lines := tee(lines, 1)[0], 1)  # a copy of a tee looks ahead
    for number, line in numbered:
        cells = line.rstrip("\r\n").split("\t")
        if line.startswith('"') or '\t"' in line:
            reader = csv.reader(chain([line], copy(lines)), delimiter="\t", strict=True)
            with suppress(csv.Error):
                unquoted = next(reader)
                spanned = [line, *islice(copy(lines), reader.line_num - 1)]
                fewest_tabs = min(one.count("\t") for one in spanned if one.strip())
                are_rows = len(spanned) > 1 and fewest_tabs >= max(1, len(unquoted) - 1)
                if not are_rows and (always_quoted or re.search('[",;\t\r\n]', "".join(unquoted))):
                    cells = unquoted
                    list(islice(numbered, reader.line_num - 1))
        yield number, cells


def workbook_sheets(path: Path, limit: int = WORKBOOK_LIMIT) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet that has any, under `file[sheet]`. The workbook may unpack to `limit` bytes."""
    import fastexcel

    sheets: dict[str, Iterator[Row]] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise MicrosegError(f"{path}: unpacks to more than the limit of {limit >> 20} MB; save it as CSV")
        book = fastexcel.read_excel(path)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.visible != "visible":
                print(f"{path}[{name}]: not read, as the sheet is hidden", file=sys.stderr)
            elif sheet.height:
                numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
                cells = pl.DataFrame(list(map(_unrounded, sheet.to_polars(), numbers)))
                sheets[f"{path}[{name}]"] = enumerate(map(list, cells.iter_rows()), 1)
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise MicrosegError(f"{path}: not an .xlsx workbook, or one with a password; save it again") from None
    except OSError as error:
        raise MicrosegError(f"{path}: {error.strerror}") from None
    return sheets


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine places."""
    is_exact = (texts.cast(pl.Float64, strict=False) == numbers).fill_null(True)
    return texts.zip_with(is_exact, numbers.cast(pl.String)).fill_null("")
