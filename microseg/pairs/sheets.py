"""The sheets that people edit: pair lists, block lists and review files, as typed or as Excel saves them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import polars as pl

from microseg.errors import MicrosegError
from microseg.files.decoding import read_text
from microseg.files.posts import file_format
from microseg.files.remarks import remark
from microseg.files.rows import SAMPLE_ROWS, Row, delimited_rows, plain_name, workbook_sheets
from microseg.pairs.names import is_name_list, listed_names
from microseg.pairs.standard import ordinary_words

SHEET_LIMIT = 32 << 20  # bytes
COLUMN_NAMES = {  # patterns for what a header may call each column
    "informal": "informal(form|word)?|slang|word|非正式词?|非规范词|网络用语|网络词|俚语|词语?",
    "formal": "formal(form|word)?|standard|meaning|正式(词|用语)?|规范词|标准词|释义|含义|意思",
    "ordinary": "ordinary|普通词|常用词",
    "kind": "kind|type|类型|类别",
    "evidence": "evidence|example|例句|证据",
    "decision": "decision|决定|审核(结果)?",
}
LOOSER_NAMES = {  # these count only where no cell has one of the names above
    "informal": "variant|abbreviation|黑话|缩写"
    "|(非正式|[非不]规范|非标准|网络|網[絡路]|流行|谐音|原始?|源|错误?)(词语?|詞|用?[语語]|写法|形式)",
    "formal": "replacement|normali[sz]ed|解释|全称|替换为"
    "|(正式|规范|規範|标准|標準|替换|目标|正确)(词语?|詞|用?[语語]|写法|形式|说法)?",
}
ENGLISH_HEADERS = (["source", "target"], ["from", "to"], ["before", "after"], ["old", "new"])
UNNAMED = ["informal", "formal", "ordinary"]  # the columns of a sheet with no header
HAN = "[\u3400-\u9fff]"
_PADDING = " \t\r\n\u3000\xa0\u200b\ufeff"
_GUARD = re.compile(r"^'(?=[=+\-@])")
_SIGN = "(?:[-=]+>|[=＝:：→]|[-—]{2})"  # but not the one in =_= or 3:0
_BETWEEN_CELLS = re.compile(rf"\s+(?:{_SIGN}|[-—])\s+|(?<=[^\W_])\s*{_SIGN}\s*(?=[^\W\d_])|\s+")
Record = tuple[str, dict[str, str]]  # a row's place, and its cells by column


def read_sheet(path: Path, encoding: str | None = None, *, paired: bool = True) -> list[Record]:
    """The rows of a text file, or of a workbook's sheets. Unless they are `paired`, a word may stand alone.

    A list of names is read as pairs in which each name is its own formal form.
    """
    if file_format(path) == "xlsx":
        sheets = {place: _trimmed(rows) for place, rows in workbook_sheets(path, 8 * SHEET_LIMIT).items()}
    else:
        sheets = {str(path): _trimmed(_text_rows(path, encoding))}
    if paired and _are_names(path, sheets):
        names = [name for place, rows in sheets.items() for name in listed_names(place, rows)]
        return [(place, {"informal": name, "formal": name}) for place, name in names]
    headers = {place: _header(place, rows, paired) for place, rows in sheets.items()}
    records = []
    for number, (place, rows) in enumerate(sheets.items()):
        if header := headers[place]:
            top, columns = header
            body = (row for row in rows[top + 1 :] if row[1] != rows[top][1])  # files joined by `cat` repeat it
            records += [(f"{place}:{line}", _by_column(columns, cells, len(columns))) for line, cells in body]
            continue
        unheaded = [(f"{place}:{line}", _by_column(UNNAMED, cells, 2)) for line, cells in rows]
        is_list = not paired or 2 * sum(bool(re.search(HAN, row["formal"])) for _, row in unheaded) > len(rows)
        if len(sheets) == 1 or (is_list and (number == 0 or not any(headers.values()))):
            records += unheaded
            if any(headers.values()):
                remark(f"{place}: read as a list, though it has no header; hide it if it is notes")
            if paired and _looks_swapped(unheaded):
                remark(
                    f"{place}: its columns may be swapped, since the first is read as the informal word;"
                    ' head them "informal" and "formal" to say which is which'
                )
        else:
            remark(f'{place}: not read, as it looks like notes; give a list the header "informal"')
    return records


def _looks_swapped(records: list[Record]) -> bool:
    """Whether most rows lead from a standard word to something else. Nicknames can too, so it is only a guess."""
    if len(records) < 2:
        return False
    first, second = (
        pl.Series([row[name] for _, row in records]).is_in(ordinary_words().implode()) for name in UNNAMED[:2]
    )
    return 2 * (first & ~second).sum() > len(records)


def _are_names(path: Path, sheets: dict[str, list[Row]]) -> bool:
    """A header with a column for formal forms makes a list of pairs, however many of those are missing."""
    tops = (cells for rows in sheets.values() for _, cells in rows[:SAMPLE_ROWS])
    has_formal = any(len(header := _headings(cells)) > 1 and "formal" in _column_names(header) for cells in tops)
    return not has_formal and all(is_name_list(path, rows) for rows in sheets.values() if rows)


def _headings(cells: list[str]) -> list[str]:
    return [plain_name(cell) for cell in (cells if any(cells[1:]) else _BETWEEN_CELLS.split(cells[0]))]


def _text_of(path: Path, encoding: str | None) -> str:
    """One `encoding` is named for all of a dictionary's lists, and microseg's own among them are UTF-8."""
    if encoding:
        with suppress(MicrosegError):
            return read_text(path, "utf-8", limit=SHEET_LIMIT)
    return read_text(path, encoding, limit=SHEET_LIMIT, remedy=", or set clean.encoding in the recipe")


def _text_rows(path: Path, encoding: str | None) -> Iterable[Row]:
    text = _text_of(path, encoding)
    if "\0" in text:
        raise MicrosegError(f"{path}: not a text file; save it as CSV (UTF-8) or .xlsx")
    lines = ["\n" if line.startswith("#") else line + "\n" for line in text.split("\n")]
    return delimited_rows(path, lines, ",\t;，" if file_format(path) == "csv" else "\t,;，", typed=True)


def _trimmed(rows: Iterable[Row]) -> list[Row]:
    """Without blank rows and # comments."""
    trimmed = ((line, [cell.strip(_PADDING) for cell in cells]) for line, cells in rows)
    return [(line, cells) for line, cells in trimmed if any(cells) and not cells[0].startswith("#")]


def _header(place: str, rows: list[Row], paired: bool) -> tuple[int, list[str]] | None:
    """Which row is the header, and the column that each of its cells names, or "". Above it are titles."""
    for index, (line, cells) in enumerate(rows[:SAMPLE_ROWS]):
        header = _headings(cells)
        names = _column_names(header)
        if len({*names} - {""}) < 2 and "informal" not in header:
            if index > 0 or not _is_header(header, names):
                continue
            missing = [name for name in UNNAMED[: 1 + paired] if name not in names]
            names = [name or (missing.pop(0) if missing else "") for name in names]
        if "informal" not in names:
            raise MicrosegError(f'{place}:{line}: the header has no column "informal"; add it')
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise MicrosegError(f'{place}:{line}: two columns are both "{twice[0]}"; rename or remove one')
        if any(any(cells[1:]) for _, cells in rows[:index]):
            remark(f"{place}:{line}: the rows above this header are not read; move any pairs below it")
        return index, names
    return None


def _column_names(header: list[str]) -> list[str]:
    names = [""] * len(header)
    for column, pattern in (*COLUMN_NAMES.items(), *LOOSER_NAMES.items()):
        if column not in names:
            names = [column if re.fullmatch(pattern, cell) else name for cell, name in zip(header, names, strict=True)]
    return names


def _is_header(cells: list[str], names: list[str]) -> bool:
    """For a first row with one known name at most. A pair may hold one, as word → 我的 and 意西 → 意思 do."""
    if len(cells) == 1:
        return names == ["informal"]
    about_words = [re.search("(词|用语|写法)$", cell) is not None for cell in cells]
    known = [cell for cell, name, about in zip(cells, names, about_words, strict=True) if about and name in UNNAMED[:2]]
    return cells in ENGLISH_HEADERS or all(about_words) or any(len(cell) > 1 for cell in known)


def _by_column(names: list[str], cells: list[str], typed_width: int) -> dict[str, str]:
    """A row of one cell was typed with blanks, or a sign such as = or →, between its `typed_width` columns."""
    if len(cells) == 1 and typed_width > 1:
        cells = _BETWEEN_CELLS.split(cells[0], typed_width - 1)
    padded = cells + [""] * len(names)
    return {name: _GUARD.sub("", cell) for name, cell in zip(names, padded, strict=False) if name}


def write_sheet(table: pl.DataFrame, stream: BinaryIO) -> None:
    """A CSV file that Excel opens as UTF-8, in which no text becomes a formula, a number or a date."""
    text = pl.col(pl.String).str.strip_chars()
    guarded = table.with_columns(text.str.replace(r"^[=+\-@]", "'$0").str.replace(r"^[0-9.]", "\t$0"))
    guarded.write_csv(stream, include_bom=True, line_terminator="\r\n", quote_style="non_numeric")
