"""Rows that nothing displays, since whoever has read them can no longer be scored fairly."""

import polars as pl

SEALED_SETS = ("weibo-test", "scoring")
PUBLISHED_PAIRS = "published.txt"  # its first lines are the test split's informal words


def without_sealed(table: pl.DataFrame) -> pl.DataFrame:
    """A table of sentences, predictions or pairs, less its sealed rows."""
    sealed = [pl.col(name).is_in([*SEALED_SETS, PUBLISHED_PAIRS]) for name in ("set", "source") if name in table]
    return table.remove(pl.any_horizontal(sealed)) if sealed else table
