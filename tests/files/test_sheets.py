import contextlib
import io

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from microseg.errors import MicrosegError
from microseg.files.rows import workbook_rows
from microseg.files.sheets import SHEET_LIMIT, read_sheet, write_sheet

COLUMNS = {"informal": ("网络用语",), "formal": ("规范词",)}
ROWS = [("神马", "什么"), ("520", "我爱你"), ("007", "全天工作"), ("NA", "那啊")]


def read(path):
    return [(row["informal"], row["formal"]) for _, row in read_sheet(path, COLUMNS, list(COLUMNS))]


def saved(header=("informal", "formal"), delimiter="\t", ending="\n", above=""):
    return above + "".join(delimiter.join(row) + ending for row in [header, *ROWS] if row)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        saved(),
        saved(header=None),
        saved(header=None, delimiter=" "),
        saved(delimiter="\u3000"),
        saved(delimiter=", ", ending="\r\n"),
        saved(delimiter=";", ending="\r", above="sep=;\r"),
        saved(delimiter="，"),
        saved(header=(" INFORMAL", "Formal "), ending="\n\t\n\n"),
        saved(header=("网络用语", "规范词"), delimiter=",", above="团队词表,\n,\n"),
        saved(above='# a "comment, with commas\n'),
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, text, encoding):
    (tmp_path / "team.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "team.csv") == ROWS


def test_a_workbook_keeps_numbers_as_typed_and_counts_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "team.xlsx") as book:
        book.add_worksheet()
        sheet = book.add_worksheet()
        for index, row in enumerate([("词表",), (), ("规范词", "网络用语"), ("我爱你", 520), ("全天工作", "007")], 1):
            sheet.write_row(index, 0, row)
    assert read_sheet(tmp_path / "team.xlsx", COLUMNS, list(COLUMNS)) == [
        (5, {"informal": "520", "formal": "我爱你"}),
        (6, {"informal": "007", "formal": "全天工作"}),
    ]
    with pytest.raises(MicrosegError, match="unpacks to more than"):
        list(workbook_rows(tmp_path / "team.xlsx", limit=100))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", '神马,什么\n"木有,没有\n', r"a\.csv:2: a quoted cell"),
        ("a.csv", "informal,网络用语\n", "two columns"),
        ("a.csv", "神马\0,什么\n", "not a text file"),
        ("a.xlsx", "神马,什么\n", r"not an \.xlsx workbook"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(MicrosegError, match=message):
        read(tmp_path / name)


def test_a_sheet_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tsv").open("wb") as stream:
        stream.truncate(SHEET_LIMIT + 1)
    with pytest.raises(MicrosegError, match="limit of 32 MB"):
        read(tmp_path / "huge.tsv")


def test_a_written_sheet_holds_no_formula_or_number_and_reads_back(tmp_path):
    rows = [("=1+1", "007"), ("+u", "加油"), ("@我", '他说"好",\n对')]
    write_sheet(pl.DataFrame(rows, list(COLUMNS), orient="row"), stream := io.BytesIO())
    assert stream.getvalue().startswith('\ufeff"informal","formal"\r\n"\'=1+1","\t007"\r\n'.encode())
    (tmp_path / "review.csv").write_bytes(stream.getvalue())
    assert read(tmp_path / "review.csv") == rows


@given(st.binary() | st.text('神马informal\t,;，"\n\r #\u3000|').map(str.encode))
def test_any_bytes_give_trimmed_rows_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.tsv"
    path.write_bytes(content)
    with contextlib.suppress(MicrosegError):
        for _, row in read_sheet(path, COLUMNS, list(COLUMNS)):
            assert row["informal"] == row["informal"].strip(" \t\n")
