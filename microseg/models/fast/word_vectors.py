"""The word vectors by which the informal head reads context, learned from raw text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from microseg.models.neural.embeddings import learn_word_vectors
from microseg.pairs.schema import folded
from microseg.runtime.kernel.tables import VECTOR_SIZE
from microseg.runtime.segmenter import Segmenter

VOCABULARY = 50_000
EPOCHS = 3


def word_vectors(out: Path, *, model: Path, texts: Sequence[Path], seed: int) -> None:
    """Write vectors.parquet: the commonest folded words of the texts as `model` cuts them, each with a unit vector."""
    pieces = pl.concat([pl.read_parquet(path, glob=False) for path in texts]).sample(
        fraction=1, shuffle=True, seed=seed
    )
    sentences = Segmenter.load(model).cut_column(pieces.select(folded(pl.col("text"))).to_series())
    counts = sentences.explode().value_counts(name="count").sort("count", "text", descending=True)
    vocabulary = counts.filter(pl.col("count") > 2)["text"].head(VOCABULARY)
    vectors = learn_word_vectors(sentences, vocabulary, size=VECTOR_SIZE, epochs=EPOCHS, seed=seed)[:-1]
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    pl.DataFrame({"word": vocabulary, "vector": vectors}).write_parquet(out / "vectors.parquet")
