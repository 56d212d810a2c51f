"""The corpus table."""

from collections.abc import Iterable, Sequence

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa

# A word is (text, formal). formal is None for a formal word, and "" for an informal one with no known formal form.
Word = tuple[str, str | None]
Sentence = Sequence[Word]

CASES = "must-hold"  # the `source` of the user's must-hold cases
BATCH_SENTENCES = 50_000
CORPUS = pl.Schema(
    {
        "id": pl.Int64(),
        "source": pl.String(),
        "rho": pl.Float64(),
        "text": pl.String(),
        "words": pl.List(pl.String),
        "informal": pl.List(pl.Boolean),
        "formal": pl.List(pl.String),  # null for a formal word
    }
)


def corpus_table(sentences: Iterable[Sentence], source: str) -> pl.DataFrame:
    words: list[list[str]] = []
    formal: list[list[str | None]] = []
    for sentence in sentences:
        words.append([text for text, _ in sentence])
        formal.append([gloss for _, gloss in sentence])
    lists = pa.large_list(pa.large_string())  # Arrow converts nested lists many times faster than Polars
    return from_words(pl.DataFrame({"words": pa.array(words, lists), "formal": pa.array(formal, lists)}), source)


def from_words(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """Complete a table that has `words` and `formal`."""
    return table.select(
        id=pl.int_range(pl.len()),
        source=pl.lit(source),
        rho=pl.lit(0.0),
        text=pl.col("words").list.join(""),
        words="words",
        informal=pl.col("formal").list.eval(pl.element().is_not_null()),
        formal="formal",
    ).cast(CORPUS)


def character_labels(corpus: pl.DataFrame) -> tuple[npt.NDArray[np.bool_], npt.NDArray[np.bool_]]:
    """For the characters of all sentences, end to end: whether a word starts there, and whether it is informal."""
    lengths = corpus["words"].explode().str.len_chars().to_numpy().astype(np.int64)
    starts = np.zeros(lengths.sum(), np.bool_)
    starts[np.cumsum(lengths) - lengths] = True
    return starts, np.repeat(corpus["informal"].explode().to_numpy(), lengths)
