"""Examples of each pair, invented homophones, and varied copies of raw text."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pypinyin import lazy_pinyin

from microseg.corpus.examples import build_examples, examples
from microseg.corpus.homophones import invent_homophones
from microseg.corpus.lexicon import draw_in_group, tags_of
from microseg.corpus.readers import parse_word
from microseg.corpus.schema import CORPUS, corpus_table
from microseg.models.distillation.vary import VarySettings, vary

NOTHING = dict.fromkeys(VarySettings.model_fields, 0.0)


def corpus(*lines):
    return corpus_table([list(map(parse_word, line.split())) for line in lines], "toy").with_columns(preference=0)


def pairs(*rows):
    return pl.DataFrame(rows, {"informal": pl.String, "formal": pl.String, "ordinary": pl.Boolean}, orient="row")


def lines(table):
    return [
        " ".join(word if form is None else f"{word}|{form}" for word, form in zip(*row, strict=True))
        for row in table.select("words", "formal").rows()
    ]


TEXT = corpus("我 喜欢 苹果", "他 是 永远 的 神 啊", "永远 的", "神 来 了", "早上 喝 稀饭")


def test_a_formal_form_of_several_words_is_replaced_within_one_sentence():
    assert lines(examples(TEXT, pairs(("yyds", "永远的神", False)), per_pair=1, seed=0)) == ["他 是 yyds|永远的神 啊"]


def test_every_pair_gets_its_examples_even_if_its_formal_form_is_absent():
    wanted = pairs(("稀饭", "喜欢", False), ("蕉蕉", "香蕉", False), ("zzz", "不在词典里的说法", False))
    table = examples(TEXT, wanted, per_pair=5, seed=0)
    shown = table.explode("words", "formal").drop_nulls("formal").group_by("words", "formal").len()
    assert table.schema == CORPUS
    assert sorted(shown.rows()) == sorted((informal, formal, 5) for informal, formal, _ in wanted.rows())
    assert_frame_equal(examples(TEXT, wanted, per_pair=5, seed=0), table)


def test_an_absent_noun_stands_where_a_noun_does():
    table = examples(corpus("我 吃 苹果 了"), pairs(("蕉蕉", "香蕉", False)), per_pair=4, seed=0)
    assert lines(table) == ["我 吃 蕉蕉|香蕉 了"] * 4


def test_a_form_that_is_an_ordinary_word_too_gets_both_uses():
    table = examples(TEXT, pairs(("稀饭", "喜欢", True)), per_pair=1, seed=0)
    assert lines(table) == ["我 稀饭|喜欢 苹果", "早上 喝 稀饭"]


def test_context_is_seven_words_on_each_side_and_keeps_its_labels():
    table = examples(
        corpus("一 " * 9 + "喜欢 神马|什么" + " 二" * 9), pairs(("稀饭", "喜欢", False)), per_pair=1, seed=0
    )
    assert lines(table) == ["一 " * 7 + "稀饭|喜欢 神马|什么" + " 二" * 6]


def test_no_pairs_give_no_examples():
    assert examples(TEXT, pairs(), per_pair=3, seed=0).is_empty()


def test_earlier_corpora_are_preferred_for_context(tmp_path):
    corpus("我 喜欢 你").write_parquet(tmp_path / "a.parquet")
    corpus(*["人民 喜欢 和平"] * 30).write_parquet(tmp_path / "b.parquet")
    pairs(("稀饭", "喜欢", False)).write_parquet(tmp_path / "pairs.parquet")
    corpora = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    build_examples(tmp_path, corpora=corpora, pairs=tmp_path / "pairs.parquet", per_pair=2, seed=0)
    assert pl.read_parquet(tmp_path / "corpus.parquet")["text"].to_list() == ["我稀饭你", "人民稀饭和平"]


def test_draws_stay_in_their_group_and_follow_the_weights():
    choices = pl.DataFrame({"group": ["b", "a", "b"], "word": ["x", "y", "z"], "weight": [1, 5, 3]})
    drawn = draw_in_group(pl.Series(["a", "c", None, *["b"] * 2000]), choices, np.random.default_rng(0))
    assert drawn[:3].to_list() == ["y", None, None]
    assert set(drawn[3:]) == {"x", "z"}
    assert (drawn[3:] == "z").mean() == pytest.approx(0.75, abs=0.04)


def test_homophones_differ_in_writing_and_not_in_sound(tmp_path):
    invent_homophones(tmp_path, seed=0)
    table = pl.read_parquet(tmp_path / "pairs.parquet")
    assert table["formal"].n_unique() > 20_000
    for informal, formal in table.sample(300, seed=0).rows():
        assert informal != formal
        assert lazy_pinyin(list(informal)) == lazy_pinyin(list(formal))


def varied(folder, sentences, seed=0, listed=(("稀饭", "喜欢", False),), **rates):
    boundaries = [[255 * (at == 0) for word in line.split() for at in range(len(word))] for line in sentences]
    labels = {"text": [line.replace(" ", "") for line in sentences], "boundary": boundaries}
    table = pl.DataFrame(labels, {"text": pl.String, "boundary": pl.List(pl.UInt8)})
    table.with_columns(informal=pl.col("boundary") * 0).write_parquet(folder / "labels.parquet")
    pairs(*listed).write_parquet(folder / "pairs.parquet")
    pairs(("平果", "苹果", False)).write_parquet(folder / "homophones.parquet")
    files = {name: folder / f"{name}.parquet" for name in ("labels", "pairs", "homophones")}
    vary(folder, **files, copies=2, settings=VarySettings(**NOTHING | rates), seed=seed)
    return pl.read_parquet(folder / "text.parquet")["text"].to_list()


@pytest.mark.parametrize(
    ("rates", "texts"),
    [
        ({}, ["我喜欢苹果。", "🍉好", "！"]),
        ({"slang": 1}, ["我稀饭苹果。", "🍉好", "！"]),
        ({"homophone": 1}, ["我喜欢平果。", "🍉好", "！"]),
        ({"unpunctuated": 1}, ["我喜欢苹果", "🍉好"]),
    ],
)
def test_each_rate_makes_its_own_change(tmp_path, rates, texts):
    assert varied(tmp_path, ["我 喜欢 苹果 。", "🍉 好", "！"], **rates) == texts * 2


def test_any_slang_takes_the_place_of_a_word_of_its_part_of_speech(tmp_path):
    assert varied(tmp_path, ["我 学习 苹果"], any_slang=1) == ["我稀饭苹果"] * 2


def test_lexicon_words_keep_the_part_of_speech_and_follow_the_seed(tmp_path):
    texts = varied(tmp_path, ["苹果"] * 10, lexicon=1)
    assert len(set(texts)) > 15
    assert set(tags_of(pl.Series(texts))) == {"n"}
    assert varied(tmp_path, ["苹果"] * 10, lexicon=1) == texts != varied(tmp_path, ["苹果"] * 10, seed=1, lexicon=1)


def test_an_empty_shard_or_dictionary_is_no_fault(tmp_path):
    assert varied(tmp_path, []) == []
    assert varied(tmp_path, ["我 喜欢"], listed=[], any_slang=1) == ["我喜欢"] * 2
