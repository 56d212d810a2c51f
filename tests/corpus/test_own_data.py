"""The project's own posts and pairs."""

from microseg.corpus.readers import read_corpus
from microseg.corpus.sources import POSTS
from microseg.pairs.read import dictionary_files
from microseg.pipeline.workspace import packaged


def posts(pattern):
    return [sentence for file in sorted(POSTS.glob(pattern)) for sentence in read_corpus(file)]


def slang(sentences):
    return {word.lower() for sentence in sentences for word, formal in sentence if formal is not None}


def texts(sentences):
    return {"".join(word for word, _ in sentence) for sentence in sentences}


def listed():
    lines = [
        line for file in dictionary_files(packaged("dictionaries")) for line in file.read_text("utf-8").splitlines()
    ]
    return {line.split("\t")[0].lower() for line in lines}


def test_the_three_sets_of_posts_are_large_enough_and_apart():
    training, validation, scoring = (texts(posts(name)) for name in ("train-*.txt", "validation.txt", "scoring.txt"))
    assert len(training) >= 1500 and len(validation) >= 300 and len(scoring) >= 300
    assert not (training & validation or training & scoring or validation & scoring)


def test_a_third_of_the_scoring_slang_is_never_taught():
    scored, held_out = slang(posts("scoring.txt")), set((POSTS / "held-out-slang.txt").read_text("utf-8").split())
    assert held_out <= scored and len(held_out) * 3 >= len(scored)
    assert not held_out & (slang(posts("train-*.txt")) | listed())
