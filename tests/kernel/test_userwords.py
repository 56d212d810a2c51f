import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from microseg import MicrosegError, Segmenter
from microseg.files.userwords import read_user_words
from microseg.runtime.kernel.characters import CUT, JOIN
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.userwords import UserWords

ALPHABET = "天地人ab1.@ 😀\0"
WORDS = st.lists(st.text(ALPHABET, min_size=1, max_size=4), max_size=8)


def plain_search(text, words):
    """Leftmost, then longest, and never starting or ending inside what the rules have joined."""
    gaps = [*settled_gaps(text).tolist(), CUT]
    start = 0
    while start < len(text):
        ends = [start + len(word) for word in words if text.startswith(word, start)]
        end = max((end for end in ends if gaps[start] < JOIN and gaps[end] < JOIN), default=None)
        if end:
            gaps[start : end + 1] = [CUT, *[JOIN] * (end - start - 1), CUT]
        start = end or start + 1
    return gaps[:-1]


@given(st.text(ALPHABET, max_size=30), WORDS, WORDS)
def test_the_search_equals_a_plain_one(text, first, later):
    assert settled_gaps(text, UserWords(first).plus(later)).tolist() == plain_search(text, first + later)


def test_matches_cross_the_blocks_of_a_long_text():
    words, text = ["天地人天地", "人天", "地"], "天地人" * 3000
    assert settled_gaps(text, UserWords(words)).tolist() == plain_search(text, words)


@pytest.mark.parametrize(
    ("words", "text", "whole"),
    [
        (["Visual Studio 2022", "C++", "C#"], "装好Visual Studio 2022学C++还是C#", ["Visual Studio 2022", "C++", "C#"]),
        (["cp"], "tcp协议和这对cp", ["tcp", "cp"]),
        (["example"], "看https://example.com/a吧", ["https://example.com/a"]),
        (["见t.cn/a"], "详见t.cn/a吧", ["见t.cn/a"]),
        (["14"], "是3.14和2014", ["3.14", "2014"]),
        (["甲乙", "乙丙丁"], "甲乙丙丁", ["甲乙"]),
    ],
)
def test_a_user_word_may_hold_a_span_but_never_splits_one(words, text, whole):
    assert set(whole) <= set(Segmenter.load(user_words=words).cut(text))


def test_a_hundred_thousand_words_all_match():
    words = [chr(0x4E00 + n % 400) + chr(0x6000 + n // 400) + "龘" for n in range(100_000)]
    assert Segmenter.load().with_words(words).cut("".join(words)) == words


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
    assert read_user_words(path) == ["杨枝甘露", "007", "NA", "云计算"]


def test_the_faults_reported_against_other_segmenters(data):
    cases = data.parent / "cases" / "text.jsonl"
    if not cases.is_file():
        pytest.skip("needs cases/text.jsonl beside the data folder")
    for case in map(json.loads, cases.read_text("utf-8").splitlines()):
        tokens = Segmenter.load(user_words=case["user_words"]).tokenize(case["text"])
        assert set(case["whole"]) <= {token.text for token in tokens}
        assert {len(prefix) for prefix in case.get("boundaries_after", ())} <= {token.end for token in tokens}
