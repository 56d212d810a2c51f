"""Sentences cut into short pieces for training.

A piece gives the transition model one update however long it is, and an early update wastes the rest of it.
"""

import polars as pl

CLAUSE_ENDS = "^[，。！？；：,!?;…~～]+$"
LONGEST_PIECE = 128  # a clause is cut between words about here, so that text without punctuation fits in memory


def split_clauses(sentences: pl.DataFrame, length: int) -> pl.DataFrame:
    """Cut after punctuation. The clauses that start within the same stretch of `length` characters stay together."""
    size = pl.col("words").str.len_chars()
    offset = pl.col("offset")
    opens = pl.col("words").str.contains(CLAUSE_ENDS).shift(fill_value=True) | (offset == 0)
    clause = pl.when(opens).then(offset).forward_fill()
    return (
        sentences.select("words", "informal", "weight")
        .filter(pl.col("words").list.len() > 0)
        .with_row_index("sentence")
        .explode("words", "informal")
        .with_columns(offset=(size.cum_sum() - size).over("sentence"))
        .group_by(
            pl.struct("sentence", clause // length, part=(offset - clause) // LONGEST_PIECE).rle_id(),
            maintain_order=True,
        )
        .agg("words", "informal", pl.col("weight").first())
        .select("words", "informal", "weight", text=pl.col("words").list.join(""))
    )
