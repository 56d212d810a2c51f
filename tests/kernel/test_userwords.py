import json
import pickle
import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from microseg import MicrosegError, Segmenter
from microseg.corpus.lexicon import lexicon
from microseg.files.userwords import parse_entries, read_user_words
from microseg.runtime.folding import fold
from microseg.runtime.kernel.characters import CUT, FREE, JOIN
from microseg.runtime.kernel.cutting import ScoredText
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.userwords import SURE_JOIN, UserWords

ALPHABET = "天地人兲aA1.@ 😀\0"
WORDS = st.lists(st.text(ALPHABET, min_size=1, max_size=4), max_size=8)
SCORES = [-90, SURE_JOIN, SURE_JOIN + 1, 0, 1, 90]
STANDARD = frozenset(map(fold, lexicon()["word"].filter(lexicon()["word"].str.contains("^[天地人兲]+$"))))


def plain_cut(text, scores, words):
    """Leftmost, then longest, of the matches that split nothing, or only an unsure word that is no user word."""
    gaps, words, folded = settled_gaps(text).tolist(), set(map(fold, words)), fold(text)
    cuts = {0, len(text)} | {at for at, gap in enumerate(gaps) if gap == CUT or (gap == FREE and scores[at] > 0)}

    def may_stop(at, word):
        if at in cuts:
            return True
        split = folded[max(cut for cut in cuts if cut < at) : min(cut for cut in cuts if cut > at)]
        return gaps[at] == FREE and scores[at] > SURE_JOIN and word not in STANDARD and split not in words

    def longest(start, limit):
        matches = [word for word in words if len(word) > 1 and folded.startswith(word, start, limit)]
        sizes = [len(word) for word in matches if may_stop(start, word) and may_stop(start + len(word), word)]
        return max(sizes, default=0)

    def strength(start):
        size = longest(start, None)
        edges = [at for at in range(start + 1, start + size) if gaps[at] < JOIN]
        edges = [at for at in edges if gaps[at] == CUT or scores[at] > SURE_JOIN]
        return size, next((-scores[at] if gaps[at] == FREE else -1000 for at in edges), 0)

    start = 0
    while start < len(text):
        size = longest(start, None)
        rivals = [inner for inner in range(start + 1, start + size) if strength(inner) > strength(start)]
        if size := longest(start, rivals[0]) if rivals else size:
            cuts = cuts - set(range(start, start + size)) | {start, start + size}
        start += size or 1
    return [text[start:end] for start, end in pairwise(sorted(cuts))]


def assert_equals_plain_search(text, rng, user_words):
    scores = rng.choices(SCORES, k=len(text))
    scored = ScoredText(text, settled_gaps(text), np.int16(scores))
    assert scored.cut(user_words, None) == plain_cut(text, scores, user_words.tags)


@given(st.lists(st.text(ALPHABET, min_size=1, max_size=3), max_size=12), WORDS, st.randoms(use_true_random=True))
def test_the_search_equals_a_plain_one(pieces, others, rng):
    text = "".join(pieces)
    found = [text[start : start + rng.randint(1, 5)] for start in range(len(text)) if rng.random() < 0.5]
    user_words = UserWords(others).plus(found)
    user_words.remove(found[::4])
    assert_equals_plain_search(text, rng, user_words)


def test_matches_cross_the_blocks_of_a_long_text():
    assert_equals_plain_search("天地兲" * 400, random.Random(0), UserWords(["天地兲天地", "兲天", "地兲", "天地"]))


@pytest.mark.parametrize("grain", ["fine", "coarse"])
@pytest.mark.parametrize(
    ("word", "text", "whole"),
    [
        ("美的", "这是最完美的一天", ["完美"]),
        ("美的", "美的空调有卖", ["美的"]),
        ("得物", "我觉得物价太高", ["觉得", "物价"]),
        ("的", "这次真的赶不上了", ["真的"]),
        ("b站大会员", "在Ｂ站大會員页面", ["Ｂ站大會員"]),
        ("雲朵貝果", "吃了云朵贝果", ["云朵贝果"]),
    ],
)
def test_a_user_word_matches_in_any_spelling_and_breaks_no_other_word(word, text, whole, grain):
    assert set(whole) <= set(Segmenter.load(user_words=[word], grain=grain).cut(text))


def test_tags_are_kept_by_with_words_and_by_a_pickle():
    segmenter = Segmenter.load(user_words={"b站": "nz", "走": 5}).with_words(["B站"]).with_words({"云朵": "n"})
    for each in (segmenter, pickle.loads(pickle.dumps(segmenter))):
        assert list(map(each.user_tag, ["b站", "雲朵", "走", "我们"])) == ["nz", "n", None, None]


def test_a_models_own_names_match_but_are_not_listed():
    words = UserWords(["天地"], names=["地兲"]).plus(["人人"])
    words.remove(["地兲"])
    assert ScoredText("地兲", np.int8([CUT, FREE]), np.int16([0, 90])).cut(words, None) == ["地兲"]
    assert list(words.tags) == ["天地", "人人"]


@pytest.mark.parametrize(
    ("words", "text", "whole"),
    [
        (["Visual Studio 2022", "C++", "C#"], "装好Visual Studio 2022学C++还是C#", ["Visual Studio 2022", "C++", "C#"]),
        (["cp"], "tcp协议和这对cp", ["tcp", "cp"]),
        (["example"], "看https://example.com/a吧", ["https://example.com/a"]),
        (["见t.cn/a"], "详见t.cn/a吧", ["见t.cn/a"]),
        (["他的", "的新书"], "他的新书", ["他", "的新书"]),
        (["14"], "是3.14和2014", ["3.14", "2014"]),
    ],
)
def test_a_user_word_may_hold_a_span_but_never_splits_one(words, text, whole):
    assert set(whole) <= set(Segmenter.load(user_words=words).cut(text))


def test_a_hundred_thousand_words_all_match():
    words = [chr(0x4E00 + n % 400) + chr(0x6000 + n // 400) + "龘" for n in range(100_000)]
    assert Segmenter.load().with_words(words).cut(" ".join(words))[::2] == words


def test_bad_user_words_are_refused():
    with pytest.raises(TypeError, match="not one string"):
        Segmenter.load(user_words="杨枝甘露")
    with pytest.raises(TypeError, match="not int"):
        Segmenter.load(user_words=[520])
    with pytest.raises(MicrosegError, match="limit of 255"):
        Segmenter.load(user_words=["长" * 256])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [" ", "\t", ",", "\u3000"])
def test_a_file_of_words_reads_the_same_however_it_was_saved(tmp_path, encoding, separator):
    rows = [["杨枝甘露", "10", "n"], [], ["007"], ["NA", "3"], ["删掉", "0"], ["云计算", "nz"]]
    path = tmp_path / "words.txt"
    path.write_bytes("\r\n".join(map(separator.join, rows)).encode(encoding))
    assert read_user_words(path) == {"杨枝甘露": "n", "007": None, "NA": None, "云计算": "nz"}


@pytest.mark.parametrize(
    ("lines", "entries"),
    [
        (
            ["星河奶盖 5 NR", "云朵贝果 nz 100", "月光冷萃\tuserDefine\t1000", "山雾乌龙 key_nr", "冷萃,,"],
            {"星河奶盖": "NR", "云朵贝果": "nz", "月光冷萃": "userDefine", "山雾乌龙": "key_nr", "冷萃": None},
        ),
        (["city walk", "iPhone 15", "vitamin c"], dict.fromkeys(["city walk", "iPhone 15", "vitamin c"])),
        (["华为 Mate", "小米 SU7", "hello kitty"], dict.fromkeys(["华为 Mate", "小米 SU7", "hello kitty"])),
        (["云计算 5", "python 3", "city walk 10"], dict.fromkeys(["云计算", "python", "city walk"])),
        (["云计算 n", "well d", "city walk"], {"云计算": "n", "well": "d", "city walk": None}),
        (["iPhone 15 5 nz", "a b\t3", "hello kitty,nz"], {"iPhone 15": "nz", "a b": None, "hello kitty": "nz"}),
        (["Visual Studio 2022"], dict.fromkeys(["Visual Studio", "Visual Studio 2022"])),
    ],
)
def test_a_phrase_is_told_from_a_word_with_its_fields(lines, entries):
    assert {entry.word: entry.tag for entry in parse_entries(lines)} == entries


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("short-words", "新年,真的,生日,第二,提前,科学家"),
        ("other-tags", "星河奶盖,云朵贝果,月光冷萃,山雾乌龙"),
        ("phrases", "city walk,hello kitty,iPhone 15"),
    ],
)
def test_dictionaries_as_users_have_published_them(data, name, whole):
    path = data.parent / "cases" / "files" / f"userdict-{name}.txt"
    if not path.is_file():
        pytest.skip("needs cases/ beside the data folder")
    segmenter = Segmenter.load(user_words=read_user_words(path))
    assert set(whole.split(",")) <= set(segmenter.cut(path.with_suffix(".posts.txt").read_text("utf-8")))


@pytest.mark.parametrize("name", ["text.jsonl", "text-2.jsonl"])
def test_the_faults_reported_against_other_segmenters(data, name):
    cases = data.parent / "cases" / name
    if not cases.is_file():
        pytest.skip("needs cases/ beside the data folder")
    for case in map(json.loads, cases.read_text("utf-8").splitlines()):
        if not case["user_words"] and name == "text-2.jsonl":
            continue
        tokens = Segmenter.load(user_words=case["user_words"]).tokenize(case["text"])
        assert set(case["whole"]) <= {token.text for token in tokens}
        assert {len(prefix) for prefix in case.get("boundaries_after", ())} <= {token.end for token in tokens}


def test_a_word_list_in_another_encoding_is_not_told_to_use_an_option_that_it_lacks(tmp_path):
    (tmp_path / "words.txt").write_bytes(b"caf\xe9\n\xff\n")
    with pytest.raises(MicrosegError, match=r"words\.txt:1: not .* text; save it as UTF-8$"):
        read_user_words(tmp_path / "words.txt")
