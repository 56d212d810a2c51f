import contextlib
import gzip
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from microseg.errors import MicrosegError
from microseg.files import decoding, posts
from microseg.files.posts import files_in, read_posts

POSTS = ["我好稀饭你,真的", "007", "NA", '他说"神马"']
TABLE = pl.DataFrame({"id": [1, 2, 3, 4], "user": list("甲乙丙丁"), "正文": POSTS})


def read(path, **options):
    return [post for batch in read_posts(path, **options) for post in batch]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda path: path.write_bytes("\r\n\r\n".join(POSTS).encode("gbk"))),
        ("a.txt", lambda path: path.write_bytes("\r".join(POSTS).encode("utf-16"))),
        ("a.CSV", lambda path: path.write_bytes(TABLE.write_csv(separator=";").encode("utf-8-sig"))),
        ("a.csv", lambda path: path.write_bytes(f"导出的微博\n\n{TABLE.write_csv()},,\n".encode("gbk"))),
        ("a.csv", lambda path: TABLE.select("id", 评论="id", 帖子内容="正文").write_csv(path)),
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(TABLE.write_csv().encode("gbk")))),
        ("a.csv", lambda path: path.write_text(f"导出时间,,2024\n{TABLE.write_csv()}", "utf-8")),
        ("a.json", TABLE.write_json),
        ("a.json", TABLE.write_ndjson),
        ("a.json", lambda path: path.write_text(json.dumps(TABLE.to_dicts(), indent=2))),
        ("a.tsv", lambda path: TABLE.rename({"正文": "TEXT"}).write_csv(path, separator="\t")),
        ("a.jsonl", TABLE.write_ndjson),
        ("a.parquet", TABLE.write_parquet),
        ("a.parquet", TABLE.cast({"正文": pl.Categorical}).write_parquet),
        ("a.xlsx", TABLE.write_excel),
    ],
)
def test_every_format_gives_the_same_posts(tmp_path, name, write):
    write(tmp_path / name)
    assert read(tmp_path / name) == POSTS


def test_markup_is_dropped_but_for_what_marks_a_glossary(tmp_path):
    (tmp_path / "a.md").write_text("## 杯具\n\n> - **神马**：*什么*，见[出处](http://a.cn)[^1]\n", "utf-8")
    (tmp_path / "a.html").write_text(
        "<style>p{}</style><h2>杯具</h2><dl><dt>神马<dd>什么&amp;<i>啥</i></dl>"
        "<table><tr><td>甲<td>乙</table><script>x</script>",
        "utf-8",
    )
    assert read(tmp_path / "a.md") == ["## 杯具", "**神马**：什么，见出处"]
    assert read(tmp_path / "a.html") == ["# 杯具", "**神马**：什么&啥", "|甲|乙|"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "标题,摘要\n你好,世界\n", "give --column one of: 标题, 摘要"),
        ("a.csv", "id,text\n1,你好\n2,你好,世界\n", r"a\.csv:3: 3 cells"),
        ("a.csv", "今天真好，出去玩\n明天也是\n", "If those are data, add a header"),
        ("a.csv", "你好\n评论\n再见\n", "If those are data, add a header"),
        ("a.csv", "1,今天天气不错\n2,我们去公园玩\n", "If those are data, add a header"),
        ("a.csv", "id,user,likes\n1,爱吃猫的鱼,5\n", "give --column one of: id, user, likes"),
        ("a.csv", "用户,评论\n小明,1.2万\n", "give --column"),
        ("a.csv", "正文,评论内容\n你好,再见\n", "give --column"),
        ("a.jsonl", '{"id": 1, "user": "小明"}', "give --column"),
        ("a.json", '[{"text": "好"},\n', "breaks off"),
        ("a.json", '["好"]', "not an object"),
        ("a.jsonl", '{"text": "好"}\n\n{"text": \n', r"a\.jsonl:3: not JSON"),
        ("a.jsonl", '{"text": "好"}\n{"text": 5}\n', r'a\.jsonl:2: "text" is not text'),
        ("a.jsonl", '{"text": "\\ud83d"}\n', "surrogate"),
        ("a.jsonl", "[" * 5000, "not JSON"),
        ("a.parquet", "PAR1", "not a whole Parquet file"),
        ("a.tar.gz", "", "unpack it"),
        ("a.txt.gz", "你好", r"not a whole \.gz file"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(MicrosegError, match=message):
        read(tmp_path / name)


def test_a_bad_byte_is_reported_with_its_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("好\n好\n".encode() + b"\xff\n")
    with pytest.raises(MicrosegError, match=r"a\.txt:3: not utf-8"):
        read(tmp_path / "a.txt", encoding="utf-8")


def test_an_overlong_line_or_page_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "LINE_LIMIT", 100)
    (tmp_path / "a.txt").write_text("好" * 101, "utf-8")
    with pytest.raises(MicrosegError, match="over the limit"):
        read(tmp_path / "a.txt")
    with (tmp_path / "a.html").open("wb") as stream:
        stream.truncate(posts.HTML_LIMIT + 1)
    with pytest.raises(MicrosegError, match="limit of 32 MB"):
        read(tmp_path / "a.html")


@given(st.lists(st.text("好a😀 \t"), min_size=1), st.sampled_from(["\n", "\r\n"]), st.integers(1, 9))
def test_lines_do_not_depend_on_where_a_read_ends(tmp_path_factory, lines, ending, size):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes("".join(line + ending for line in lines).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BATCH_BYTES", size)
        assert [line for batch in decoding.line_batches(path, "utf-8") for line in batch] == lines


@given(
    st.sampled_from(["txt", "md", "html", "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "gz"]),
    st.binary()
    | st.lists(st.sampled_from([*'好,;\t"\n\r{}[]:*|\0', "text", "<b>", "<td>"])).map(
        lambda parts: "".join(parts).encode()
    )
    | st.dictionaries(st.text(max_size=2), st.none() | st.integers() | st.text()).map(
        lambda row: json.dumps(row).encode()
    ),
)
def test_any_bytes_give_posts_or_a_message(tmp_path_factory, suffix, content):
    path = tmp_path_factory.getbasetemp() / f"fuzzed.{suffix}"
    path.write_bytes(content)
    with contextlib.suppress(MicrosegError):
        assert all(read(path))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id\ttext\n1\t"好"真的好\n2\t"你好"\n', ['"好"真的好', '"你好"']),
        ('id\ttext\n1\t"今天\n2\t你好\n3\t他说好"\n4\t再见\n', ['"今天', "你好", '他说好"', "再见"]),
        ('id\ttext\n1\t"今天\n2\t你好\n', ['"今天', "你好"]),
        ('id\ttext\r\n1\t"甲\n乙"\r\n2\t"他说""好"""\r\n3\t"a,b"\r\n', ["甲\n乙", '他说"好"', "a,b"]),
        ('id\ttext\tuser\n1\t"甲\n乙"\t丙\n', ["甲\n乙"]),
        ('id\ttext\r1\t"甲\n乙"\r2\t丙\r', ["甲\n乙", "丙"]),
        ('"id"\t"text"\n1\t"你好"\n', ["你好"]),
    ],
)
def test_quotation_marks_in_tsv_are_text_unless_a_spreadsheet_put_them_there(tmp_path, text, expected):
    (tmp_path / "a.tsv").write_bytes(text.encode())
    assert read(tmp_path / "a.tsv") == expected


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name == "hidden" else sheet.activate()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


def test_every_sheet_of_posts_is_read_and_any_other_is_named(tmp_path, capsys):
    sheets = {"hidden": [["text"], ["旧"]], "cover": [["导出说明"], ["仅供内部使用"]], "一月": [["text"], ["甲"]]}
    assert read(workbook(tmp_path / "a.xlsx", **sheets, 二月=[["text"], ["乙"]])) == ["甲", "乙"]
    said = capsys.readouterr().err
    assert "a.xlsx[hidden]: not read" in said and "a.xlsx[cover]: not read" in said


def test_a_cover_that_looks_like_posts_is_asked_about(tmp_path):
    path = workbook(tmp_path / "a.xlsx", cover=[["项目", "内容"], ["作者", "张三"]], posts=[["博文"], ["你好"]])
    with pytest.raises(MicrosegError, match="their columns differ; give --column"):
        read(path)
    assert read(path, column="博文") == ["你好"]


def test_a_folder_stands_for_its_files(tmp_path, capsys):
    (folder := tmp_path / "e [1]").mkdir()
    with pytest.raises(MicrosegError, match="no files in this folder"):
        files_in([folder])
    for name in ("b.txt", "a.csv", ".DS_Store", "_SUCCESS", "~$a.xlsx"):
        (folder / name).touch()
    (folder / "old").mkdir()
    assert [path.name for path in files_in([folder, tmp_path / "c.txt"])] == ["a.csv", "b.txt", "c.txt"]
    assert "old: not read" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["txt", "csv", "html", "json"])
def test_a_packed_file_is_held_to_the_same_limits(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}.gz"
    path.write_bytes(gzip.compress(b'[{"text": "') + gzip.compress(b"a" * (4 << 20)) * 2000)  # 8 GB
    with pytest.raises(MicrosegError, match="over the limit"):
        read(path)


@given(st.lists(st.text('好a"\\\n]}😀', min_size=1).filter(str.strip)), st.integers(1, 9), st.sampled_from([None, 1]))
def test_json_does_not_depend_on_where_a_read_ends(tmp_path_factory, texts, size, indent):
    path = tmp_path_factory.getbasetemp() / "array.json"
    path.write_text(json.dumps([{"text": text, "n": [1.5e-7, True]} for text in texts], indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BATCH_BYTES", size)
        assert read(path, encoding="utf-8") == [text.strip() for text in texts]
