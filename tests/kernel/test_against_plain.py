"""The kernel equals a plain Python statement of its rules and of its scoring, on seeded random text."""

import random
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernel.plain_rules import PIECES, plain_gaps
from kernel.plain_scores import PlainFormat1Scorer, PlainFormat2Scorer

from microseg.runtime.card import SHIPPED
from microseg.runtime.kernel.buckets import BUCKET
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.cutting import Cutter
from microseg.runtime.kernel.features import describe_words
from microseg.runtime.kernel.informal import SURE
from microseg.runtime.kernel.maps import make_map
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.kernel.word_hashes import word_hashes
from microseg.runtime.kernel.wordsets import WordSet

WORDS = "我们 喜欢 神马 稀饭 今天 的 了 表 電腦 一心一意 哈哈哈 yyds ＯＫ 3.14 t.cn/a ， 𠮷 👍".split()  # noqa: SIM905
WORDS += ["《", "》", "唔该", "冇", "社死", "大佬们", "家人们", " ", "\n"]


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
    assert met == set(range(12))


def noise_like(arrays, rng):
    return {name: np.frombuffer(rng.bytes(each.nbytes), each.dtype) for name, each in arrays.items()}


def random_format_2(rng):
    """Any gap head, and a head in which most words are forms, and nearly every cue that they meet has a weight."""
    shipped = Tables.load(SHIPPED)
    arrays = shipped.arrays | noise_like(shipped.gap_arrays, rng)
    words = Cutter(Tables(arrays)).cut("".join(rng.choice(WORDS, 3000)))
    hashes = np.unique(describe_words(Tables(arrays), words).hashes)
    forms, known = (hashes[rng.random(len(hashes)) < 0.7] for _ in range(2))
    arrays |= {
        "forms": make_map(forms, rng.integers(50 * 16, size=len(forms))),
        "form_weights": rng.integers(-128, 128, (50, 96)),
        "vocabulary": make_map(known, rng.integers(20, size=len(known))),
        "vectors": rng.integers(-128, 128, (20, 32)),
    }
    cues = np.unique(describe_words(Tables(arrays), words, np.arange(len(words))).cues)
    return Tables(arrays | {"cues": make_map(cues, 2**23 + rng.integers(-9000, 9000, len(cues)))})


@pytest.fixture(scope="module", params=["shipped", "random", "format 1", "random format 1"])
def tables(request, format_1):
    rng, old = np.random.default_rng(0), Tables.load(format_1)
    match request.param:
        case "shipped":
            return Tables.load(SHIPPED)
        case "random":
            return random_format_2(rng)
        case "format 1":
            return old
    return Tables(noise_like(old.arrays | {"words": np.zeros(32_000, BUCKET)} | Tables.load(SHIPPED).gap_arrays, rng))


def assert_equals_plain_sums(tables, text):
    scorer = PlainFormat1Scorer if tables.is_format_1 else PlainFormat2Scorer
    plain, gaps, cutter = scorer(tables.arrays, text), settled_gaps(text), Cutter(tables)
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
    sure = [index for index, score in enumerate(word_scores) if score > (0 if tables.is_format_1 else SURE)]
    assert cutter.cut_if_sure(text) == (words if sure else [], sure)


@given(st.lists(st.sampled_from(WORDS), max_size=30).map("".join))
def test_scores_cuts_and_flags_equal_plain_sums_whatever_the_tables_hold(tables, text):
    assert_equals_plain_sums(tables, text)


@pytest.mark.parametrize("words", [WORDS[:11], WORDS[:-1]], ids=["plain", "mixed"])
def test_so_do_those_of_a_line_that_spans_several_blocks(tables, words):
    assert_equals_plain_sums(tables, "".join(random.Random(0).choices(words, k=1200)))


@pytest.mark.parametrize("is_coarse", [False, True], ids=["fine", "coarse, with user words"])
def test_no_row_of_a_column_is_swayed_by_its_neighbours(tables, is_coarse):
    rng, joined = random.Random(1), ["我们喜欢", "的了", "表 表", "今天，"]
    rows = [*random_texts(1, 6000), *("".join(rng.choices(WORDS, k=rng.choice([0, 1, 9, 600]))) for _ in range(200))]
    rng.shuffle(rows)
    cutter = Cutter(tables, UserWords(joined[2:]), WordSet.of(joined[:2])) if is_coarse else Cutter(tables)
    _, offsets, data = pa.array(rows).buffers()
    found, utf8 = cutter.cut_rows(data, np.frombuffer(offsets, np.int32), flagged=True), data.to_pybytes()
    words = [utf8[start:end].decode() for start, end in pairwise(found.starts.tolist())]
    for row, (first, end) in zip(rows, pairwise(found.row_starts), strict=True):
        assert (words[first:end], np.flatnonzero(found.flags[first:end]).tolist()) == cutter.cut_and_flag(row), row


def test_tables_that_score_only_some_forms_give_those_the_same_scores(tables):
    text, wanted = "".join(random.Random(2).choices(WORDS, k=900)), ["神马", "唔该", "大佬", "大佬们"]
    narrowed = Cutter(tables.scoring_only(word_hashes(tables, wanted)))
    (words, flagged), (same_words, fewer) = Cutter(tables).cut_and_flag(text), narrowed.cut_and_flag(text)
    assert same_words == words
    assert {index for index in flagged if words[index] in wanted} <= set(fewer) <= set(flagged)
