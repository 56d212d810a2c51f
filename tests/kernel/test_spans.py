"""Protected spans, by kind. Each case gives the pieces that must be single words, in a sentence."""

import json
import subprocess
import sys

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import microseg
from microseg import Token
from microseg.runtime.kernel.spans import Span, find_spans

WHOLE = {
    "url": [
        "https://example.com/a/Xy7Kp?id=3&v=2",
        "http://t.cn/A6abc",
        "HTTPS://EXAMPLE.COM:8080/x#top",
        "ftp://example.org/a.zip",
        "www.example.org",
        "t.cn/A6abc",
        "news.example.com.cn",
        "https://example.com/wiki/A_(b)",
        "https://example.com/go?to=https://example.org/x",
        "https://example.com/@someone",
        "http://127.0.0.1:4200/runs",
    ],
    "email": [
        "a.b+c@mail.example.com",
        "12345@example.cn",
        "me.com@example.org",
        "1.5a@example.org",
        "T_T@example.org",
    ],
    "code": [
        "[哈哈]",
        "[doge]",
        "[笑cry]",
        "[666]",
        "[热词系列_这是一个很长的名字]",
        "[吃小饼干吧！_眨眼]",
        "[某某·二期_？？？]",
    ],
    "html": ["&quot;", "&#39;", "&#x2013;", "<br>", "<br />", "</a>"],
    "model": ["iPhone15", "Mate60Pro", "WH-1000XM5", "v2.3.1", "GPT-4o", "gpt-3.5-turbo", "i7-12700K", "ｉＯＳ１７"],
    "emoji": ["👨‍👩‍👧", "👍🏽", "🇨🇳", "❤️", "1️⃣", "#️⃣", "🏴󠁧󠁢󠁥󠁮󠁧󠁿", "🧑🏿‍🤝‍🧑🏻", "❤️‍🔥"],
    "emoticon": [
        *("^_^", "^^", "^o^", "T_T", "T.T", ">_<", ">.<", "-_-", "o_O", "@_@", "=_=", "→_→", "^____^", "QAQ", "orz"),
        *(":)", ":-)", ":(", ":-(", ";)", ":D", ":P", ":'("),
    ],
    "kaomoji": [
        *("(≧▽≦)", "(T_T)", "(*^__^*)", "(⊙o⊙)", "╮(╯▽╰)╭", "O(∩_∩)O", "(╯°□°）╯︵┻━┻", "(๑•̀ㅂ•́)و✧", "(｡･ω･｡)"),
        *("_(:з」∠)_", "¯\\_(ツ)_/¯", "ヽ(´▽`)/", "（￣▽￣）", "(ಥ_ಥ)", "(ง •_•)ง", "(=^･ω･^=)", "(>_<)", "(´；ω；`)"),
    ],
    "number": [
        *("3.14", "58,302", "1,234,567.89", "6.75%", "100%", "12:30", "08:05:59", "1.2.3", "５８．３％", "１２：３０"),
        *("9.8万", "3.2亿", "1.5万亿", "2.5千万", "3.5千", "1,200萬", "20w", "1.5K"),
        *("400-000-0000", "138-0000-0000", "0571-00000000", "010-12345", "2025-03-31"),
    ],
    "alphabet": [
        "café",
        "cafe\u0301",
        "Привет",
        "καλημέρα",
        "안녕하세요",
        "مرحبا",
        "नमस्ते",
        "สวัสดี",
        "don't",
        "ｉＰｈｏｎｅ",
    ],
    "name": ["夏洛克·福尔摩斯", "奥黛丽·赫本", "迈克尔•乔丹", "约翰·列侬", "凯文-杜兰特", "列夫·尼古拉耶维奇·托尔斯泰"],
}


@pytest.mark.parametrize("span", [span for spans in WHOLE.values() for span in spans])
@pytest.mark.parametrize("frame", ["{}", "我看了{}以后很开心", "他说：“{}”。", "好 {} 啊"])
def test_a_protected_span_is_one_word(span, frame):
    assert span in microseg.cut(frame.format(span))


@pytest.mark.parametrize(
    "words",
    [
        ["http://t.cn/abc", "http://t.cn/def", "https://t.cn/x"],
        ["see", "https://example.com/a", "."],
        ["(", "https://example.com/a", ")"],
        ["http://t.cn/abc", "[哈哈]"],
        ["www.example.com", ",", "ok"],
        ["a@example.com", "."],
        ["@小明_a-1", "：", "好"],
        ["@甲", "@乙", " ", "来"],
        ["@" + "长" * 30, "好"],
        ["#", "周末", "#", "ootd"],
        ["🇨🇳", "🇺🇸", "😂", "😂"],
        ["1", ",", "2", ",", "3"],
        ["12", " ", "98.5", "分"],
        ["2.5万", "元"],
        ["5", "-", "8w"],
        ["比分", "3", "-", "2"],
        ["曼联", "1", "-", "0", "取胜"],
        ["4", "-", "3", "-", "3", "阵型"],
        ["北京", "·", "海淀"],
        ["北京", "-", "上海"],
        ["**", "GLM-4.5", "**"],
        ["http://t.cn/a?b=1&amp;c=2", "&quot;"],
        ["点", "<", "a", " ", "href"],
        ["回复", "@小明", ":", "D", " "],
        ["[哈哈]", ":D"],
        ["记得", "@", "我", "一下", " ", "谢谢"],
        ["有", "问题", "@", "你们", "老师"],
        ["他", "@", "了", "很多", "朋友"],
        ["@", "我"],
        ["@所有人", "明天", "开会"],
        ["关注", "@我是小明", " ", "吧"],
        ["回复", "@我了个去", "：", "好"],
        ["好", "\r\n", "\n", "\t", "\0", "好"],
    ],
    ids="".join,
)
def test_a_span_ends_where_a_reader_would_end_it(words):
    assert microseg.cut("".join(words)) == words


KIND_OF_GROUP = {"url": "link", "email": "email", "emoji": "emoji", "number": "number", "html": "punctuation"}
KIND_OF_GROUP |= dict.fromkeys(["code", "emoticon", "kaomoji"], "emote")


@pytest.mark.parametrize("group", WHOLE)
def test_a_protected_span_has_its_kind(group):
    for span in set(WHOLE[group]) - {"QAQ", "orz"}:  # which are whole as any Latin word is
        assert Token(span, 0, len(span)).kind == KIND_OF_GROUP.get(group, "word"), span


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("word", ["我们", "三十", "yyds", "A4纸", "2010年", "C++", "Visual Studio", "电\u200b影", "&#22909;"]),
        ("number", ["7", "３", "100万", "1万5", "3-5", "-1"]),
        ("mention", ["@小明_01", "@我了个去"]),
        ("punctuation", ["，", "……", "@", "#", "//", "→", "￥"]),
        ("space", [" ", "\u3000", "\r\n", "\u200b\u200b", "\0", "&nbsp;", ""]),
    ],
)
def test_any_other_word_has_the_kind_of_its_characters(kind, words):
    assert {word: Token(word, 0, len(word)).kind for word in words} == dict.fromkeys(words, kind)


def test_a_token_has_five_fields_and_needs_no_numba():
    check = "import sys, microseg; assert len(microseg.Token('a', 0, 1)) == 5 and 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_kilo_of_a_unit_is_no_part_of_the_number():
    assert microseg.cut("3.5千米")[0] == "3.5"


def test_a_link_stops_before_a_retweet():
    words = microseg.cut("http://t.cn/abc//@小明:好")
    assert words[0] == "http://t.cn/abc" and "@小明" in words


@pytest.mark.parametrize(
    "text", ["3000-5000", "25-19-8", "IU5月", "EDG3比2", "2024万圣节", "[a.b_c]", "[ 这_那]", "R&D;"]
)
def test_what_only_looks_like_a_span_is_left_to_the_model(text):
    assert find_spans(text) == []


@pytest.mark.parametrize(
    "text", ["(注)", "(人口)", "(1)", "(a_b)", "(30°)", "2*3*4", "1-3-5", "注:(北京)", "a[]b", "x@", "e.g"]
)
def test_ordinary_punctuation_makes_no_span(text):
    assert find_spans(text) == []


def test_spans_are_found_with_their_kinds():
    assert find_spans("好^_^看t.cn/a 3.5 阿·乙") == [
        Span(1, 4, "emoticon"),
        Span(5, 11, "url"),
        Span(12, 15, "number"),
        Span(16, 19, "dot"),
    ]


@given(st.data(), st.sampled_from(["\u200b", "\u200c", "\u200d", "\ufeff", "\u2060\xad"]))
def test_zero_width_characters_change_no_word(data, hidden):
    words = microseg.cut(text := "这部电影真好看我们明天考试加油hello朋友们")
    places = data.draw(st.sets(st.integers(1, len(text) - 1)))
    marked = "".join(hidden * (at in places) + char for at, char in enumerate(text))
    found = microseg.cut(marked)
    assert "".join(found) == marked
    assert [word.replace(hidden, "") for word in found if word != hidden] == words
    assert not any(word.startswith(hidden) or word.endswith(hidden) for word in found if word != hidden)


@pytest.mark.parametrize("file", ["text.jsonl", "text-2.jsonl"])
def test_the_faults_reported_against_other_segmenters_that_need_no_user_words(data, file):
    cases = data.parent / "cases" / file
    if not cases.is_file():
        pytest.skip(f"needs cases/{file} beside the data folder")
    for case in map(json.loads, cases.read_text("utf-8").splitlines()):
        if not case["user_words"]:
            tokens = microseg.tokenize(case["text"])
            assert set(case["whole"]) <= {token.text for token in tokens}
            assert {len(prefix) for prefix in case.get("boundaries_after", ())} <= {token.end for token in tokens}


CLUSTERS = [
    "👨‍👩‍👧",
    "👍🏽",
    "🇨🇳",
    "❤️",
    "7️⃣",
    "e\u0301",
    "葛\U000e0100",
    "好",
    "a",
    "1",
    "@",
    ":",
    ".",
    "_",
    "(",
    ")",
    "^",
    "\r\n",
]


@given(st.lists(st.sampled_from(CLUSTERS), max_size=12).map("".join))
def test_no_grapheme_is_split(text):
    assert {token.end for token in microseg.tokenize(text)} <= {match.end() for match in regex.finditer(r"\X", text)}
