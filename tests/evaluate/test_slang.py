from types import SimpleNamespace

import polars as pl

from microseg import Token
from microseg.evaluate.slang import slang_scores
from microseg.runtime.glossary import Glossary

# Each post's marks as (word, label, formal), and what a model flags there as (word, what it is rewritten to).
POSTS = {
    "这是神马": ([("神马", "respelling", "啥|什么")], [("神马", "什么")]),  # a right flag and rewrite
    "小姑凉好": ([("小姑凉", "respelling", "小姑娘")], [("姑凉", "姑娘")]),  # the same, inside the mark
    "LZ说得对": ([("LZ", "respelling", "楼主")], [("LZ", "老子")]),  # a right flag, and a wrong rewrite
    "早饭喝稀饭": ([(None, "standard", None)], [("稀饭", "喜欢")]),  # both wrong
    "我社死了": ([("社死", "slang", None)], [("死了", None)]),  # a wrong flag, since it crosses the mark's edge
    "给力又双标": ([("给力", "borderline", None), ("双标", "slang", None)], [("给力", "带劲")]),  # neither, and a miss
    "绝绝子啊": ([("绝绝子", "slang", None)], [("绝绝", None), ("子", None)]),  # two right flags find one word
}


def span(text, word):
    return (text.index(word), text.index(word) + len(word)) if word else (None, None)


def flags(text):
    return [Token(word, *span(text, word), True, formal) for word, formal in POSTS[text][1]]


def scores(flags):
    rows = [(text, text, *span(text, word), *mark) for text, (marks, _) in POSTS.items() for word, *mark in marks]
    segmenter = SimpleNamespace(
        tokenize_many=lambda texts: list(map(flags, texts)),
        rewrites=lambda text: [token for token in flags(text) if token.formal],
        glossary=Glossary(listed={"神马": ["什么"], "lz": ["老子"], "给力": ["带劲"]}),
    )
    marks = pl.DataFrame(rows, ["passage", "text", "start", "end", "label", "formal"], orient="row")
    return slang_scores(segmenter, marks)


def test_the_figures_equal_a_count_by_hand():
    assert scores(flags) == {
        "rewrites": 4,
        "rewrite_precision": 50.0,
        "flags": 7,
        "flag_precision": 71.43,
        "informal_words": 6,
        "found": 66.67,
        "in_dictionary": 33.33,
    }


def test_a_model_that_flags_nothing_finds_nothing():
    figures = scores(lambda text: [])
    assert (figures["flags"], figures["rewrites"], figures["found"], figures["informal_words"]) == (0, 0, 0, 6)
