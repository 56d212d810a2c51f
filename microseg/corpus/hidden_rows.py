"""Rows that nothing displays, since whoever has read them can no longer be scored fairly."""

import polars as pl

TEST_SETS = ("weibo-test", "scoring")
PUBLISHED_PAIRS = "published.txt"  # its first lines are the test split's informal words


def without_test_rows(table: pl.DataFrame) -> pl.DataFrame:
    """A table of sentences, predictions or pairs, less the rows that would give away a test set."""
    is_test = [pl.col(name).is_in([*TEST_SETS, PUBLISHED_PAIRS]) for name in ("set", "source") if name in table]
    return table.remove(pl.any_horizontal(is_test)) if is_test else table
