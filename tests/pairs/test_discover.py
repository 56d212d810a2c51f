import math
import random
import re
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from microseg.pairs.discovery.discover import discover
from microseg.pairs.discovery.grams import freedom, frequent, spool
from microseg.runtime.token import Token

KNOWN = pl.DataFrame({"informal": ["神马"], "formal": ["什么"]})
NEW = ["咕噗兽", "朋悠", "zzqk", "小Q怪"]


def unflagged(texts):
    return [[] for _ in texts]


@pytest.fixture(scope="module")
def posts():
    lines = (Path(__file__).parents[2] / "microseg/corpus/posts/validation.txt").read_text("utf-8").splitlines()
    rng, posts = random.Random(0), [[word.rpartition("|")[2] for word in line.split()] for line in lines if line]
    for word in [*NEW, "神马"]:
        for words in rng.sample(posts, 15):
            words.insert(rng.randrange(len(words)), word)
    return pl.Series(["".join(words) for words in posts])


def test_planted_words_come_first_and_known_ones_are_left_out(posts):
    found = discover([posts[:100], posts[100:]], tokenize=unflagged, known=KNOWN, top=4)
    assert set(found["informal"]) == {word.lower() for word in NEW}
    assert found["count"].to_list() == [15] * 4
    assert found.filter(informal="朋悠")["formal"].item() == "朋友"
    assert ["小Q怪" in example for example in found.filter(informal="小q怪")["examples"].item()] == [True] * 3


def test_the_models_flags_lift_a_word(posts):
    def flagging(texts):
        return [[Token("zzqk", *match.span(), True) for match in re.finditer("zzqk", text)] for text in texts]

    assert discover([posts], tokenize=flagging, known=KNOWN, top=1).select("informal", "flagged").rows() == [
        ("zzqk", 1)
    ]


@pytest.mark.parametrize("batches", [[], [pl.Series(["……"])], [pl.Series(["你好"])]])
def test_too_little_text_gives_no_words(batches):
    assert discover(batches, tokenize=unflagged, known=KNOWN).is_empty()


def test_counts_and_freedom_equal_plain_counting(tmp_path):
    rng = random.Random(0)
    texts = ["".join(rng.choices("甲乙丙", k=30)) for _ in range(20)]
    text = spool([pl.Series(texts[:7]), pl.Series(texts[7:])], tmp_path)
    grams = frequent(text, 5).with_columns(word=text.spell(pl.col("key")))
    plain = Counter(line[at : at + size] for line in texts for size in range(1, 5) for at in range(31 - size))
    assert dict(grams.select("word", "count").rows()) == {word: count for word, count in plain.items() if count >= 5}

    def entropy(pattern):
        sides = Counter(side or index for index, side in enumerate(re.findall(pattern, "\n".join(texts))))
        return -sum(count / sides.total() * math.log(count / sides.total()) for count in sides.values())

    key = grams.filter(word="甲乙")["key"]
    left, right = entropy("(?m)(?:^|(?<=(.)))甲乙"), entropy("甲乙(?=(.?))")
    assert freedom(text, key)["freedom"].item() == pytest.approx(min(left, right))
