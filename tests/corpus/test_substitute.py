import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from microseg.corpus import substitute as substituting
from microseg.corpus.schema import CORPUS, corpus_table
from microseg.corpus.substitute import build_corpus, substitute
from microseg.errors import MicrosegError

PAIRS = pl.DataFrame({"informal": ["神马", "虾米", "木有", "表"], "formal": ["什么", "什么", "没有", "不要"]})
SENTENCE = [("我", None), ("没有", None), ("说", None), ("什么", None), ("不要", "别")]
TABLE = corpus_table([SENTENCE] * 4000, "toy")


def test_rho_zero_changes_nothing():
    assert_frame_equal(substitute(TABLE, PAIRS, rho=0, seed=1), TABLE)


def test_rho_one_swaps_every_formal_word_that_has_a_form_and_keeps_earlier_labels():
    table = substitute(TABLE, PAIRS, rho=1, seed=1)
    assert table.schema == CORPUS
    assert sorted(table.drop("id").unique().rows()) == [
        (
            "toy",
            1.0,
            f"我木有说{form}不要",
            ["我", "木有", "说", form, "不要"],
            [False, True, False, True, True],
            labels,
        )
        for form in ("神马", "虾米")
        for labels in [[None, "没有", None, "什么", "别"]]
    ]


@pytest.mark.parametrize("rho", [0.02, 0.1, 0.5])
def test_the_actual_rate_is_rho_and_words_are_drawn_independently(rho):
    flags = substitute(TABLE, PAIRS, rho=rho, seed=3)["informal"].list
    for share, expected in ((flags.get(1), rho), (flags.get(3), rho), (flags.get(1) & flags.get(3), rho**2)):
        assert share.mean() == pytest.approx(expected, abs=4 * (expected * (1 - expected) / TABLE.height) ** 0.5)


def test_the_forms_of_a_word_are_equally_likely_even_at_a_small_rho():
    words = substitute(TABLE, PAIRS, rho=0.2, seed=3)["words"].list.get(3)
    assert (words == "神马").sum() / (words != "什么").sum() == pytest.approx(0.5, abs=0.06)


def test_a_larger_rho_keeps_every_swap_of_a_smaller_one():
    small, large = (substitute(TABLE, PAIRS, rho=rho, seed=3).explode("words", "informal") for rho in (0.05, 0.3))
    assert large.filter(small["informal"])["words"].equals(small.filter("informal")["words"])
    assert large["informal"].sum() > small["informal"].sum()


def test_the_seed_counts_and_the_dictionarys_order_does_not():
    table = substitute(TABLE, PAIRS, rho=0.3, seed=1)
    assert_frame_equal(substitute(TABLE, pl.concat([PAIRS.reverse(), PAIRS.head(1)]), rho=0.3, seed=1), table)
    assert not substitute(TABLE, PAIRS, rho=0.3, seed=2).equals(table)


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from(SENTENCE), min_size=1, max_size=6), max_size=12), st.integers(0, 12))
def test_shards_agree_with_the_whole(sentences, cut):
    table = corpus_table(sentences, "toy")
    whole = substitute(table, PAIRS, rho=0.5, seed=7)
    for shards in ([table[:cut], table[cut:]], [table.gather_every(2, 1), table.gather_every(2)]):
        assert_frame_equal(pl.concat(substitute(each, PAIRS, rho=0.5, seed=7) for each in shards).sort("id"), whole)


def test_an_empty_dictionary_swaps_nothing():
    assert_frame_equal(substitute(TABLE, PAIRS.clear(), rho=1, seed=1), TABLE.with_columns(rho=1.0))


@pytest.mark.parametrize("batch", [7, 1000])
def test_the_stage_gives_one_table_whatever_its_files_and_batches(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(substituting, "BATCH_SENTENCES", batch)
    TABLE.head(20).write_parquet(source := tmp_path / "source[1].parquet", row_group_size=batch)
    PAIRS.write_parquet(tmp_path / "pairs.parquet")
    build_corpus(tmp_path, sources=[source, source], pairs=tmp_path / "pairs.parquet", rho=0.5, seed=2)
    assert_frame_equal(pl.read_parquet(tmp_path / "corpus.parquet"), substitute(TABLE.head(40), PAIRS, rho=0.5, seed=2))


@pytest.mark.parametrize("rho", [-0.1, 1.5, float("nan")])
def test_rho_outside_zero_to_one_is_refused(tmp_path, rho):
    with pytest.raises(MicrosegError, match="must be from 0 to 1"):
        build_corpus(tmp_path, sources=[], pairs=None, rho=rho, seed=0)
    assert not any(tmp_path.iterdir())
