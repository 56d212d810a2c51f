"""What jieba's lexicon says of a character, a bigram or a word. These numbers end each pretrained vector.

A news corpus lacks many everyday words, and their counts tell a model that such a string holds together.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from microseg.corpus.lexicon import lexicon
from microseg.models.neural.vocabulary import spelling
from microseg.runtime.kernel.word2vec import Vectors

PLACES = 4  # of a unit in a word: all of it, its start, its end, or inside it
UNIT_FACTS, WORD_FACTS = 2 * PLACES, 3
LOG_COUNT_SCALE = 0.25  # so that the commonest words reach about 3


def spelled_lexicon() -> pl.DataFrame:
    """`word`, as the models spell it, and `count`. The commonest come first."""
    words = pl.Series(spelling("\n".join(lexicon()["word"])).split("\n"))
    counts = lexicon().with_columns(word=words).group_by("word", maintain_order=True).agg(pl.sum("count"))
    return counts.sort("count", descending=True, maintain_order=True)


def unit_facts(units: Sequence[str], known: pl.DataFrame) -> Vectors:
    """[units, UNIT_FACTS]: how often each character or bigram has each place in the `known` words, and if at all."""
    word, start = pl.col("word"), pl.col("start")
    size = word.str.len_chars()
    starts = known.with_columns(start=pl.int_ranges(size)).explode("start")
    uses = pl.concat(
        starts.filter(start + n <= size).select(
            "count", unit=word.str.slice(start, n), place=2 * (start > 0) + (start + n < size)
        )
        for n in (1, 2)
    )
    rows = pl.Series("unit", units, pl.String).to_frame().with_row_index("row")
    found = uses.join(rows, on="unit")
    counts = np.zeros((len(units), PLACES))
    np.add.at(counts, (found["row"].to_numpy(), found["place"].to_numpy()), found["count"].to_numpy())
    return _facts(counts)


def word_facts(words: Sequence[str], known: pl.DataFrame) -> Vectors:
    """[words, WORD_FACTS]: each word's count among the `known` words, whether it has one, and half its length."""
    series = pl.Series(words, dtype=pl.String)
    counts = series.replace_strict(known["word"], known["count"], default=0, return_dtype=pl.Int64).to_numpy()
    return np.column_stack([_facts(counts[:, None]), series.str.len_chars().to_numpy() / 2]).astype(np.float32)


def _facts(counts: np.typing.NDArray[np.number]) -> Vectors:
    return np.hstack([LOG_COUNT_SCALE * np.log1p(counts), counts > 0]).astype(np.float32)
