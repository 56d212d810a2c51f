"""Protected spans, by kind. Each case gives the pieces that must be single words, in a sentence."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import microseg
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
    "code": ["[哈哈]", "[doge]", "[笑cry]", "[666]"],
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
        "3.14",
        "58,302",
        "1,234,567.89",
        "6.75%",
        "100%",
        "12:30",
        "08:05:59",
        "1.2.3",
        "５８．３％",
        "１２：３０",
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
    "name": ["夏洛克·福尔摩斯", "奥黛丽·赫本", "迈克尔•乔丹", "列夫·尼古拉耶维奇·托尔斯泰"],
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
        ["好", "\r\n", "\n", "\t", "\0", "好"],
    ],
    ids="".join,
)
def test_a_span_ends_where_a_reader_would_end_it(words):
    assert microseg.cut("".join(words)) == words


def test_a_link_stops_before_a_retweet():
    words = microseg.cut("http://t.cn/abc//@小明:好")
    assert words[0] == "http://t.cn/abc" and "@小明" in words


@pytest.mark.parametrize(
    "text", ["(注)", "(人口)", "(1)", "(a_b)", "(30°)", "2*3*4", "1-3-5", "注:(北京)", "a[]b", "x@", "e.g"]
)
def test_ordinary_punctuation_makes_no_span(text):
    assert find_spans(text) == []


def test_spans_are_found_with_their_kinds():
    assert find_spans("好^_^看t.cn/a 3.5 甲·乙") == [
        Span(1, 4, "emoticon"),
        Span(5, 11, "url"),
        Span(12, 15, "number"),
        Span(16, 19, "dot"),
    ]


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
