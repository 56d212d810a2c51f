"""The project's own posts."""

from microseg.corpus.readers import read_corpus
from microseg.corpus.sources import POSTS


def posts(pattern):
    return [sentence for file in sorted(POSTS.glob(pattern)) for sentence in read_corpus(file)]


def texts(sentences):
    return {"".join(word for word, _ in sentence) for sentence in sentences}


def test_the_three_sets_of_posts_are_large_enough_and_apart():
    training, validation, scoring = (texts(posts(name)) for name in ("train-*.txt", "validation.txt", "scoring.txt"))
    assert len(training) >= 1500 and len(validation) >= 300 and len(scoring) >= 300
    assert not (training & validation or training & scoring or validation & scoring)
