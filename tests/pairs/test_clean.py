from itertools import count

import polars as pl
import pytest

from microseg.errors import MicrosegError
from microseg.pairs.clean import CleanSettings, clean
from microseg.pairs.mining.mine import mine
from microseg.pairs.read import read_entries
from microseg.pairs.schema import PAIRS


@pytest.fixture
def run(tmp_path):
    """Clean files given as {name: text}, and mined (informal, formal, score) rows."""
    numbers = count()

    def cleaned(user=None, packaged=None, mined=(), **settings):
        out = tmp_path / str(next(numbers))
        out.mkdir()
        for name, text in ((user or {}) | (packaged or {})).items():
            (out / name).write_text(text, "utf-8")
        rows = [(informal, formal, "sound", score, "a.txt", "例句", False) for informal, formal, score in mined]
        pl.DataFrame(rows, PAIRS, orient="row").write_parquet(out / "mined.parquet")
        clean(
            out,
            dictionaries=[out / name for name in packaged or {}],
            user_dictionaries=[out / name for name in user or {}],
            mined=[out / "mined.parquet"],
            settings=CleanSettings(**settings),
        )
        return out

    return cleaned


def kept(out, *columns):
    return pl.read_parquet(out / "pairs.parquet").select("informal", "formal", *columns).rows()


def rejected(out):
    return pl.read_parquet(out / "rejected.parquet").select("informal", "formal", "reason").rows()


def test_duplicates_merge_under_the_users_spelling_and_order(run):
    out = run({"team.tsv": "YYDS\t永远滴神|永远的神\n"}, {"initials.tsv": "ｙｙｄｓ\t永遠的神|一言定胜\n"})
    assert kept(out, "source") == [
        ("YYDS", "永远滴神", "team.tsv"),
        ("YYDS", "永远的神", "team.tsv"),
        ("ｙｙｄｓ", "一言定胜", "initials.tsv"),
    ]


def test_a_users_entry_is_trusted_and_described(run):
    out = run({"team.txt": "咕噜噗 明天 再说\n稀饭 喜欢\n"})
    assert kept(out, "kind", "ordinary") == [("咕噜噗", "明天 再说", "coinage", False), ("稀饭", "喜欢", "sound", True)]


def test_a_user_outranks_mining_and_a_block_list_outranks_both(run):
    user = {"team.tsv": "神马\t什么\n木有\t没有\n酱紫\t这样|酱紫色\n", "block.txt": "木有\n杯具\n酱紫 酱紫色\n"}
    out = run(user, mined=[("神马", "申马", 0.99), ("杯具", "悲剧", 0.99), ("鸭梨", "压力", 0.9)])
    assert kept(out) == [("神马", "什么"), ("酱紫", "这样"), ("鸭梨", "压力")]
    assert {row[0]: row[2] for row in rejected(out)} == dict.fromkeys(["木有", "杯具", "酱紫"], "blocked") | {
        "神马": "outranked"
    }
    assert pl.read_parquet(out / "blocked.parquet").rows() == [("木有", None), ("杯具", None), ("酱紫", "酱紫色")]


def test_chains_end_at_a_standard_word_and_cycles_are_broken(run):
    out = run({"team.tsv": "什么\t神马\n虾米米\t神马马\n神马马\t神马\n神马\t什么\n粥粥\t稀饭\n稀饭\t喜欢\n問\t问\n"})
    assert dict(kept(out)) == {"虾米米": "什么", "神马马": "什么", "神马": "什么", "粥粥": "稀饭", "稀饭": "喜欢"}
    assert rejected(out) == [("什么", "神马", "closes a cycle"), ("問", "问", "same as its formal form")]


def test_a_mined_pair_does_not_rewrite_a_trusted_one(run):
    assert kept(run({"a.tsv": "咕噜\t噗噜\n"}, mined=[("噗噜", "扑路", 0.9)])) == [("咕噜", "噗噜"), ("噗噜", "扑路")]


def review(out):
    return pl.read_parquet(out / "review.parquet")


def test_a_filled_in_review_file_settles_doubtful_pairs(run):
    mined = [("007", "加班", 0.65), ("+u", "加油", 0.6), ("摸鱼", "偷懒", 0.55), ("桌子", "跑步", 0.41)]
    first = run(mined=mined)
    assert kept(first) == []
    assert review(first)["formal"].to_list() == ["加班", "加油", "偷懒"]
    decided = review(first).with_columns(decision=pl.Series(["Accept", "拒绝", ""]))
    second = run({"decisions.csv": decided.write_csv()}, mined=mined)
    assert kept(second) == [("007", "加班")]
    assert review(second)["formal"].to_list() == ["偷懒"]


def test_a_doubtful_mined_pair_reaches_review_with_its_passage(tmp_path):
    entry = "**摸鱼**：“偷懒”的意思。多见于职场。"
    (tmp_path / "slang.md").write_text(f"- {entry}\n- **杯具**：悲剧\n- **咕噜噗**：语气助词\n", "utf-8")
    (out := tmp_path / "clean").mkdir()
    mine(tmp_path, file=tmp_path / "slang.md")
    clean(out, dictionaries=[], user_dictionaries=[], mined=[tmp_path / "pairs.parquet"], settings=CleanSettings())
    assert kept(out) == [("杯具", "悲剧")]
    assert review(out).select("informal", "formal", "source", "evidence").rows() == [
        ("摸鱼", "偷懒", "slang.md", entry)
    ]


def test_an_untrusted_list_loses_its_mass_produced_pairs(run):
    padding = "".join(f"{stem}仔 {stem}子\n" for stem in "桌椅凳杯瓶盘筷勺叉刀帽鞋袜裤裙被毯箱柜镜")
    out = run(packaged={"tail.txt": f"{padding}灰机 飞机\n桌子 跑步\n孤词\n"}, untrusted=["tail.txt"])
    assert kept(out) == [("灰机", "飞机")]
    assert [row[2] for row in rejected(out)].count("mass-produced") == 20


def test_equal_inputs_give_equal_bytes(run):
    inputs = {"user": {"a.tsv": "神马\t什么\n木有\t没有\n"}, "mined": [("鸭梨", "压力", 0.9), ("杯具", "悲剧", 0.6)]}
    one, other = run(**inputs), run(**inputs)
    for name in ("pairs.parquet", "rejected.parquet", "blocked.parquet", "review.parquet"):
        assert (one / name).read_bytes() == (other / name).read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("神马\t什么\n\nyyds\n", r'team\.tsv:3: "yyds" has no formal form; write it after a tab'),
        ("神马\t什么\t大概\n", r'team\.tsv:1: cannot understand "大概"'),
        ("formal\tordinary\n什么\tno\n", 'no column "informal"'),
        (f"神马\t{'长' * 33}\n", "over 32 characters"),
    ],
)
def test_a_faulty_line_is_named(tmp_path, text, message):
    (tmp_path / "team.tsv").write_text(text, "utf-8")
    with pytest.raises(MicrosegError, match=message):
        read_entries(tmp_path / "team.tsv")


def test_a_named_encoding_leaves_the_lists_that_are_utf8_alone(tmp_path):
    (tmp_path / "ours.tsv").write_bytes("尊嘟\t真的\n".encode("big5"))
    (tmp_path / "theirs.tsv").write_text("神马\t什么\n", "utf-8")
    lists = {"user_dictionaries": [tmp_path / "ours.tsv"], "dictionaries": [tmp_path / "theirs.tsv"]}
    clean(tmp_path, **lists, mined=[], settings=CleanSettings(encoding="big5"))
    assert sorted(kept(tmp_path)) == [("尊嘟", "真的"), ("神马", "什么")]


def test_no_pair_of_the_published_dictionary_is_in_the_tables_that_show_the_users_own(run):
    out = run(packaged={"published.txt": "神马 什么\n坏 坏\n"})
    assert kept(out) == [("神马", "什么")]
    assert all(pl.read_parquet(file).is_empty() for file in (out / "unused.parquet", *(out / "own").iterdir()))


@pytest.mark.parametrize("name", ["block", "myblocklist", "BlockedWords", "blocking", "my-blocks2", "屏蔽词"])
def test_a_block_list_is_known_by_any_usual_name(run, name):
    lists = {f"{name}.txt": "神马\n", "blockchain.txt": "稀饭\n", "unblocked.txt": "稀饭\n"}
    assert kept(run(lists, {"sound.tsv": "神马\t什么\n稀饭\t喜欢\n"})) == [("稀饭", "喜欢")]
