"""The mine stage: pairs from the sentences that explain them."""

from pathlib import Path

import polars as pl

from microseg.files.posts import read_posts
from microseg.pairs.schema import PAIRS


def mine(out: Path, *, file: Path, shard: int = 0, shards: int = 1, column: str | None = None) -> None:
    """Write pairs.parquet from one shard of a file."""
    pattern = r"“(?<informal>\w{1,8})”(?:就是|也是|是)“(?<formal>\w{1,12})”的(?:意思|谐音)"
    found = [
        batch.to_frame("evidence")
        .with_columns(pl.col("evidence").str.extract_groups(pattern).struct.unnest())
        .drop_nulls()
        .with_columns(kind=pl.lit("coinage"), score=0.7, source=pl.lit(file.name), ordinary=False)
        .select(PAIRS.names())
        for batch in read_posts(file, column)
    ]
    pl.concat([PAIRS.to_frame(), *found]).gather_every(shards, shard).write_parquet(out / "pairs.parquet")
