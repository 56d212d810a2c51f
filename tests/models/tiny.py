"""A few sentences for models to learn by heart."""

import numpy as np

from microseg.corpus.schema import corpus_table
from microseg.models.inputs import Training, Weighted

LINES = [
    "麻麻* 吃饭 去 了",
    "这 是 神马* 玩意",
    "好",
    "今天 天气 不错 ， 妹纸* 们 都 出门 了",
    "yyds* ！",
    "中华人民共和国 成立 00 年",
    "我 木有* 吃饭",
]


def table(lines=LINES):
    """A corpus from words between spaces, with a star after each informal one."""
    sentences = [[(word.rstrip("*"), "" if word.endswith("*") else None) for word in line.split()] for line in lines]
    return corpus_table(sentences, "tiny")


def training(folder, kind, lines=LINES, **more):
    table(lines).write_parquet(folder / "corpus.parquet")
    return Training(kind=kind, corpora=(Weighted(path=folder / "corpus.parquet"),), **more)


def cut(model, lines):
    """What the model makes of the lines' text, written as the lines are."""
    texts = [line.replace(" ", "").replace("*", "") for line in lines]
    written = []
    for text, labels in zip(texts, model.predict(texts), strict=True):
        starts = np.flatnonzero(labels.boundary > 0.5)
        spans = zip(starts, [*starts[1:], len(text)], strict=True)
        written.append(" ".join(text[start:end] + "*" * bool(labels.informal[start] > 0.5) for start, end in spans))
    return written


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
