from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from microseg.files.posts import read_posts
from microseg.pairs.likeness import likeness
from microseg.pairs.mining.mine import merge, mine, mine_posts
from microseg.pairs.read import read_entries
from microseg.pairs.schema import ACCEPT
from microseg.runtime.folding import fold

PROSE = Path(__file__).with_name("prose.tsv")  # model-labelled, with decoys
GLOSSARY = Path(__file__).parents[2] / "dictionaries/glossary/slang.md"


def mined(batches):
    pairs = merge(mine_posts(batches, "test")).filter(pl.col("score") >= ACCEPT)
    return {f"{informal}>{formal}" for informal, formal in pairs.select("informal", "formal").rows()}


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("很多人不知道，神马其实就是什么的意思。", "神马>什么"),
        ("喜欢也称稀饭。", "稀饭>喜欢"),
        ("稀饭也称喜欢。", "稀饭>喜欢"),
        ("大家常把可以写成阔以，把同学写成童鞋。", "阔以>可以 童鞋>同学"),
        ("最近鸭梨（压力）好大。", "鸭梨>压力"),
        ("GG、MM分别是哥哥、妹妹的意思。", "GG>哥哥 MM>妹妹"),
        ("朋友常被写作盆友或盆油。", "盆友>朋友 盆油>朋友"),
        ("高速铁路简称高铁，时速三百公里。", "高铁>高速铁路"),
        ("論壇裡的「樓豬」是「樓主」的諧音。", "樓豬>樓主"),
        ("东北话里的唠嗑就是聊天的意思。", "唠嗑>聊天"),
        ("**杯具/杯剧**：“悲剧”的谐音，常见于论坛。", "杯具>悲剧 杯剧>悲剧"),
        ("| 520 | 我爱你 | 数字谐音 |", "520>我爱你"),
        ("## 酱紫\n“这样子”的连读。", "酱紫>这样子"),
        ("【蓝瘦】难受的谐音", "蓝瘦>难受"),
        ("北京（Beijing）是首都，张伟（男）住在那里。", ""),
        ("神马不是“什么”的意思。", ""),
        ("灰常是非常的意思吗？", ""),
        ("番茄也称西红柿。", ""),
        ("她把小事说成大事。", ""),
        ("**价格**：面议", ""),
    ],
)
def test_a_sentence_gives_just_its_pairs(text, pairs):
    assert mined([pl.Series([text])]) == set(pairs.split())


def test_prose_with_decoys_is_mined_precisely():
    gold = set(pl.read_csv(PROSE, separator="\t")["pairs"].drop_nulls().str.split(" ").explode())
    found = mined(read_posts(PROSE))
    assert len(found & gold) >= max(0.9 * len(found), 0.75 * len(gold))


def test_a_real_glossary_is_mined_precisely(data):
    gold = set(map(">".join, read_entries(data / "glossary/pairs.tsv").select("informal", "formal").rows()))
    found = mined(read_posts(data / "glossary/entries.md"))
    assert len(found & gold) >= max(0.9 * len(found), 0.75 * len(gold))


@pytest.mark.parametrize(
    ("informal", "formal", "kind"),
    [
        ("灰机", "飞机", "sound"),
        ("酱紫", "这样子", "sound"),
        ("yyds", "永远的神", "initials"),
        ("u1s1", "有一说一", "latin"),
        ("520", "我爱你", "latin"),
        ("高铁", "高速铁路", "abbreviation"),
        ("南京大学", "北京大学", "coinage"),
    ],
)
def test_the_tie_between_two_forms_is_named(informal, formal, kind):
    tie = likeness(informal, formal)
    assert (tie.kind, tie.strength > 0.5) == (kind, kind != "coinage")


def test_another_sentence_raises_a_score_and_a_copy_does_not():
    def score(*texts):
        return merge(mine_posts([pl.Series(texts)], "test"))["score"].item()

    one = "摸鱼是偷懒的意思。"
    assert score(one) == score(one, one, "摸鱼是偷懒的意思！") < score(one, "摸鱼就是偷懒的意思。")


def test_shards_and_batches_merge_to_the_same_pairs(tmp_path):
    whole = merge(mine_posts(read_posts(GLOSSARY), GLOSSARY.name))
    shards = []
    for shard in range(3):
        mine(tmp_path, file=GLOSSARY, shard=shard, shards=3)
        shards.append(pl.read_parquet(tmp_path / "pairs.parquet", memory_map=False))
    assert_frame_equal(merge(pl.concat(shards)), whole)
    assert whole.filter(informal="杯具")["evidence"].item().startswith("**杯具**：“悲剧”的谐音")
    assert mined([pl.Series(["## 酱紫"]), pl.Series(["“这样子”的连读。"])]) == {"酱紫>这样子"}


PIECES = "神马 什么 是 的意思 的谐音 也称 把 写成 就是 和 、 / “ ” ** （ ） ： ， 。 | # a 5 é 😀 _ + 常 即".split()  # noqa: SIM905


@settings(max_examples=8)
@given(st.randoms(use_true_random=True))
def test_any_text_gives_only_pairs_that_its_evidence_holds(rng):
    texts = ["".join(rng.choices([*PIECES, " ", "\n", "\t"], k=rng.randint(1, 20))) for _ in range(200)]
    found = mine_posts([pl.Series([*texts, "神马是什么的意思"])], "test")
    for informal, formal, evidence in found.select("informal", "formal", "evidence").rows():
        assert informal != formal
        assert set(fold(informal + formal)) <= {*fold(evidence), " "}
