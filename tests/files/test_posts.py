import contextlib
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from microseg.errors import MicrosegError
from microseg.files import decoding, posts
from microseg.files.posts import read_posts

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
        ("a.csv", lambda path: TABLE.select("id", 随便="正文").write_csv(path)),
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
        ("a.csv", "今天真好，出去玩\n明天也是\n", "not a header"),
        ("a.jsonl", '{"text": "好"}\n\n{"text": \n', r"a\.jsonl:3: not JSON"),
        ("a.jsonl", '{"text": "好"}\n{"text": 5}\n', r'a\.jsonl:2: "text" is not text'),
        ("a.jsonl", '{"text": "\\ud83d"}\n', "surrogate"),
        ("a.jsonl", "[" * 5000, "not JSON"),
        ("a.parquet", "PAR1", "not a whole Parquet file"),
        ("a.txt.gz", "", "unpack it"),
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
    st.sampled_from(["txt", "md", "html", "csv", "tsv", "jsonl", "parquet", "xlsx"]),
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
