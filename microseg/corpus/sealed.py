"""Rows that nothing displays, since whoever has read them can no longer be scored fairly."""

import polars as pl

SEALED_SETS = ("weibo-test", "scoring")
PUBLISHED_PAIRS = "published.txt"  # its first lines are the test split's informal words


def without_sealed(table: pl.DataFrame) -> pl.DataFrame:
    """A table of sentences, predictions or pairs, less its sealed rows. Scores are figures, and stay."""
    if "text" in table.columns:
        origins = [pl.col(name).is_in(SEALED_SETS) for name in ("set", "source") if name in table.columns]
        return table.remove(pl.any_horizontal(origins)) if origins else table
    return table.remove(source=PUBLISHED_PAIRS) if "source" in table.columns else table
