"""The kernel equals a plain Python statement of its rules and of its scoring, on seeded random text."""

import random
from itertools import pairwise

import numpy as np
import pytest
from kernel.plain_rules import PIECES, plain_gaps
from kernel.plain_scores import PlainScorer

from microseg.runtime.card import SHIPPED
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.cutting import Cutter
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.tables import Tables

WORDS = "我们 喜欢 神马 稀饭 今天 的 了 表 電腦 一心一意 哈哈哈 yyds ＯＫ 3.14 t.cn/a ， 𠮷 👍".split() + [" "]  # noqa: RUF005, SIM905


def random_texts(seed, count):
    """Each is made of a few of the pieces, so that they meet in every order."""
    rng = random.Random(seed)
    return ["".join(rng.choices(rng.sample(PIECES, 5), k=rng.randrange(11))) for _ in range(count)]


def test_the_rules_equal_their_plain_statement():
    met = set()
    for text in random_texts(0, 10_000):
        gaps = settled_gaps(text).tolist()
        assert gaps == plain_gaps(text), text
        met.update(gaps)
    assert met == set(range(10))


@pytest.fixture(scope="module", params=["shipped", "random"])
def tables(request):
    shipped, rng = Tables.load(SHIPPED), np.random.default_rng(0)
    if request.param == "shipped":
        return shipped
    return Tables({name: np.frombuffer(rng.bytes(each.nbytes), each.dtype) for name, each in shipped.arrays.items()})


def test_scores_cuts_and_flags_equal_plain_sums_whatever_the_tables_hold(tables):
    rng, cutter = random.Random(0), Cutter(tables)
    texts = ["".join(rng.choices(WORDS, k=rng.randrange(12))) for _ in range(150)]
    for text in [*texts, "".join(rng.choices(WORDS[:11], k=1200))]:  # the last spans several blocks
        plain, gaps = PlainScorer(tables.arrays, text), settled_gaps(text)
        scores = {at: plain.gap_score(at) for at in range(len(text)) if gaps[at] == FREE}
        starts = [at for at in range(len(text)) if gaps[at] == CUT or scores.get(at, 0) > 0]
        spans = list(pairwise([*starts, len(text)]))
        word_scores = plain.word_scores(spans)

        by_gap, by_word = cutter.scores(text)
        assert by_gap[list(scores)].tolist() == list(scores.values())
        assert by_word[starts].tolist() == word_scores
        words, flagged = cutter.cut_and_flag(text)
        assert words == [text[start:end] for start, end in spans]
        assert flagged == [index for index, score in enumerate(word_scores) if score > 0]
