"""What became of the user's own lists: their pairs, their names, and the lines that were of no use."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from microseg.corpus.schema import CASES
from microseg.pairs.read import IS_NAME

CASE_PAIRS = f"{CASES}.csv"  # the list of the pairs that the must-hold cases name
MOST_NAMED = 20  # of the unused lines


def write_own(out: Path, entries: pl.DataFrame, judged: pl.DataFrame, is_blocked: pl.Expr) -> None:
    """Write own/, with pairs.parquet, names.parquet and lists.parquet, and beside it unused.parquet.

    Args:
        out: the folder of the clean stage.
        entries: the rows of the user's files, with their folded `key` and `formal_key`.
        judged: every pair, with the `reason` for which it was rejected, or null.
        is_blocked: whether a row is on a block list.
    """
    pairs = judged.filter(pl.col("reason").is_null(), pl.col("source").is_in(entries["source"].implode()))
    listed = entries.filter(pl.col("source") != CASE_PAIRS)
    names = listed.filter(IS_NAME).with_columns(
        reason=pl.when(is_blocked)
        .then(pl.lit("blocked"))
        .when(pl.col("key").is_in(pairs["key"].implode()))
        .then(pl.lit("also listed as informal"))
    )
    pair = ["informal", "formal"]
    rejected = judged.drop_nulls("reason").select(*pair, "reason").unique(pair, keep="first")
    unused = listed.filter(~pl.col("blocked"), ~IS_NAME).join(rejected, on=pair, maintain_order="left")
    unused = pl.concat([unused, names.drop_nulls("reason")])

    (folder := out / "own").mkdir()
    pairs.select("informal", "formal", "ordinary").rechunk().write_parquet(folder / "pairs.parquet")
    kept_names = names.filter(pl.col("reason").is_null()).select(name=pl.col("informal").unique(maintain_order=True))
    kept_names.rechunk().write_parquet(folder / "names.parquet")
    listed.select("source", word="key").rechunk().write_parquet(folder / "lists.parquet")
    unused.select("place", "informal", "formal", "reason").rechunk().write_parquet(out / "unused.parquet")


def unused_lines(dictionary: Path) -> Iterator[str]:
    """For the terminal: the user's lines that the clean stage in this folder could not use."""
    unused = pl.read_parquet(dictionary / "unused.parquet", glob=False)
    for place, informal, formal, reason in unused.head(MOST_NAMED).rows():
        yield f"{place}: {informal if informal == formal else f'{informal} → {formal}'} is not used: {reason}"
    if unused.height > MOST_NAMED:
        yield f"{unused.height - MOST_NAMED:,} more lines are not used; {dictionary / 'unused.parquet'} has them all"
