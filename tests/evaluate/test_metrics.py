import hashlib
import random
import runpy

import pytest
from evaluate.toy_run import spoiled

from microseg.corpus.readers import parse_word
from microseg.corpus.schema import corpus_table
from microseg.corpus.weibo import read_weibo
from microseg.errors import MicrosegError
from microseg.evaluate.metrics import score, score_by_familiarity


def corpus(*lines):
    return corpus_table([list(map(parse_word, line.split())) for line in lines], "toy")


GOLD = corpus("这 是 神马|什么 YYDS|永远的神", "木有|没有 呵呵| 了", "好 吧")
PREDICTED = corpus("这是| 神马|啥 YYDS|永远的神", "木 有 呵呵 了|啦", "好 吧")


@pytest.fixture(scope="module")
def reference(data):
    """The reference scorer's functions."""
    path = data.parent / "tools" / "score.py"
    if not path.is_file():
        pytest.skip("needs tools/score.py beside the data folder")
    return runpy.run_path(str(path))


def test_every_metric_of_a_worked_example():
    # 9 gold words, 4 of them informal; 9 predicted, 4 flagged; 6 cut right, 2 detected, 1 normalised.
    assert score(GOLD, PREDICTED) == {
        "precision": 66.67,
        "recall": 66.67,
        "f": 66.67,
        "correct_sentences": 33.33,
        "formal_cut_recall": 60.0,
        "informal_cut_recall": 75.0,
        "detection_precision": 50.0,
        "detection_recall": 50.0,
        "detection_f": 50.0,
        "normalization_recall": 25.0,
    }


def test_the_same_word_in_another_place_is_no_match():
    assert score(corpus("哈 哈哈"), corpus("哈哈 哈"))["f"] == 0


def test_nothing_to_count_scores_zero():
    assert set(score(corpus(), corpus()).values()) == {0.0}
    assert score(corpus("好"), corpus("好"))["detection_f"] == 0


def test_recall_is_split_by_whether_training_showed_the_word():
    assert score_by_familiarity(GOLD, PREDICTED, {"yyds", "木有", "别的"}) == {
        **{"seen_words": 2, "seen_cut_recall": 50.0, "seen_detection_recall": 50.0},
        **{"unseen_words": 2, "unseen_cut_recall": 100.0, "unseen_detection_recall": 50.0},
    }
    assert score_by_familiarity(GOLD, PREDICTED, ())["unseen_words"] == 4


def test_other_sentences_are_refused():
    with pytest.raises(MicrosegError, match="sentence 2: the predicted words do not spell"):
        score(corpus("好", "好 吧"), corpus("好", "好 啊"))
    with pytest.raises(MicrosegError, match="2 gold sentences, but 1"):
        score(corpus("好", "吧"), corpus("好"))


def test_weibo_splits_follow_the_texts_hash_and_drop_repeats(tmp_path):
    texts = [f"句{number}" for number in range(25)]
    lines = [f"句_NN {text[1:]}_CD" for text in texts] + ["", f"{texts[0]}_NN"]
    (tmp_path / "weibo.txt").write_text("\n".join(lines), "utf-8")
    texts.sort(key=lambda text: hashlib.sha256(text.encode()).hexdigest())
    parts = {"dev": texts[:10], "dev-train": texts[:8], "dev-held": texts[8:10], "test": texts[10:]}
    for split, part in parts.items():
        assert read_weibo(tmp_path / "weibo.txt", split) == [[("句", None), (text[1:], None)] for text in part]


def test_weibo_splits_have_their_sizes(data):
    sizes = {"dev": 789, "dev-train": 631, "dev-held": 158, "test": 1184}
    assert {split: len(read_weibo(data / "weibo" / "weibotag.txt", split)) for split in sizes} == sizes


@pytest.mark.parametrize("split", ["dev", "dev-train", "dev-held"])
def test_dev_splits_equal_the_references(data, reference, split):
    assert read_weibo(data / "weibo" / "weibotag.txt", split) == reference["weibo"](split)


@pytest.mark.parametrize("rate", [0, 0.02, 0.1, 0.3, 1])
def test_every_metric_equals_the_references_to_the_digit(reference, rate):
    gold, rng = reference["weibo"]("dev"), random.Random(0)
    predicted = [spoiled(sentence, rate, rng) for sentence in gold]
    assert score(corpus_table(gold, "a"), corpus_table(predicted, "b")) == reference["score"](gold, predicted)
