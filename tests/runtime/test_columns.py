from functools import partial
from unittest.mock import patch

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microseg
from microseg.runtime import columns
from microseg.runtime.card import SHIPPED
from microseg.runtime.engines import GeneralEngine
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.loading import load_model

POSTS = [
    "我那个是神马玩意",
    None,
    "",
    "café 𠮷👍🏽 t.cn/a",
    "神马",
    "so good",
    "party",
    "木有钱了\0",
    "今天天气真不错我们一起去公园散步吧",
]
ROWS = st.lists(st.none() | st.text(max_size=20) | st.sampled_from(POSTS), max_size=12)
PHRASES = ["这是神马，", "我社死了。", "這是神馬", "木有钱了", "《", "》", "天气不错", "\n"]
TYPES = [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]


def one_by_one(texts):
    return [None if text is None else microseg.cut(text) for text in texts]


@given(ROWS, st.sampled_from(TYPES), st.integers(0, 3))
def test_a_column_is_cut_like_its_rows(texts, kind, skipped):
    words = microseg.cut_column(pa.array(texts, kind)[skipped:])
    words.validate(full=True)
    assert isinstance(words, pa.Array) and words.type == pa.list_(pa.string())
    assert words.to_pylist() == one_by_one(texts[skipped:])


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("threads", [None, 1, 3])
def test_chunks_and_pieces_keep_their_order(monkeypatch, kind, threads):
    monkeypatch.setattr(columns, "PIECE_BYTES", 40)
    chunked = pa.chunked_array([pa.array(part, kind) for part in (POSTS * 5, [], POSTS)])
    assert microseg.cut_column(chunked, threads).to_pylist() == one_by_one(POSTS * 6)
    assert microseg.cut_column(chunked.chunk(0), threads).to_pylist() == one_by_one(POSTS * 5)


@given(ROWS)
def test_flags_and_formal_forms_agree_with_tokenize(texts):
    tokens = [text if text is None else microseg.tokenize(text) for text in texts]
    expected = [row and [{"text": t.text, "informal": t.informal, "formal": t.formal} for t in row] for row in tokens]
    assert microseg.tokenize_column(pl.Series(texts, dtype=pl.String)).to_list() == expected


@given(st.lists(st.text("a好 ", max_size=30), max_size=5))
def test_polars_gets_valid_views_of_short_and_long_words(texts):
    words = microseg.cut_column(pl.Series(texts, dtype=pl.String))
    words.to_arrow(compat_level=pl.CompatLevel.newest()).validate(full=True)
    assert words.equals(pl.Series(one_by_one(texts), dtype=pl.List(pl.String)))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_polars_in_gives_polars_out(dtype):
    words = microseg.cut_column(pl.concat([pl.Series("post", POSTS, dtype)] * 2, rechunk=False)[1:])
    assert (words.name, words.dtype) == ("post", pl.List(pl.String))
    assert words.to_list() == one_by_one(POSTS * 2)[1:]


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_it_works_inside_a_lazy_query(engine):
    query = pl.LazyFrame({"text": POSTS}).select(
        direct=microseg.cut_column(pl.col("text")),
        mapped=pl.col("text").map_batches(microseg.cut_column, pl.List(pl.String)),
    )
    assert query.collect(engine=engine).to_dict(as_series=False) == dict.fromkeys(
        ["direct", "mapped"], one_by_one(POSTS)
    )


SLANG_ROWS = st.lists(st.none() | st.lists(st.sampled_from(PHRASES) | st.text(max_size=3), max_size=4).map("".join))


@given(SLANG_ROWS, st.integers(0, 2), st.booleans(), st.sampled_from([1, 3]), st.sampled_from([40, 1 << 18]))
def test_every_sort_of_column_is_normalized_like_its_rows(texts, skipped, paraphrase, threads, piece_bytes):
    expected = [text and microseg.normalize(text, paraphrase) for text in texts]
    normalized = partial(microseg.normalize_column, threads=threads, paraphrase=paraphrase)
    with patch.object(columns, "PIECE_BYTES", piece_bytes):
        for array in (pa.array(texts, kind) for kind in TYPES):
            whole, chunked = normalized(array[skipped:]), normalized(pa.chunked_array([array, array[:0], array]))
            whole.validate(full=True)
            assert isinstance(whole, pa.Array) and whole.to_pylist() == expected[skipped:]
            assert isinstance(chunked, pa.ChunkedArray) and chunked.to_pylist() == expected * 2
        for frame in (pl.DataFrame({"post": texts}, {"post": dtype}) for dtype in (pl.String, pl.Categorical)):
            for series in (normalized(frame["post"]), frame.select(normalized(pl.col("post"))).to_series()):
                assert (series.name, series.dtype, series.to_list()) == ("post", pl.String, expected)


def test_a_column_of_nulls_or_of_nothing():
    assert microseg.cut_column(pa.array([None, None])).to_pylist() == [None, None]
    assert microseg.normalize_column(pa.array([None, None])).to_pylist() == [None, None]
    assert microseg.cut_column(pl.Series([None])).to_list() == [None]
    assert microseg.cut_column(pl.Series([], dtype=pl.String)).dtype == pl.List(pl.String)


def test_any_model_kind_cuts_a_column():
    engine = GeneralEngine(load_model(SHIPPED), UserWords())
    assert columns.cut_column(pa.array(POSTS)[1:], engine, None, None).to_pylist() == one_by_one(POSTS[1:])


@pytest.mark.parametrize("column", [["文本"], "文本", pa.array([1]), pa.array([b"x"]), pl.Series([1.5])])
def test_what_is_not_a_column_of_strings_is_refused(column):
    with pytest.raises(TypeError, match="expected a"):
        microseg.cut_column(column)
