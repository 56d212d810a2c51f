"""A substituted corpus built in shards. Joined, they are the table that `build_corpus` writes."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from microseg.corpus.substitute import substitute

SHARD = "shard.parquet"


def substitute_shard(
    out: Path, *, sources: Sequence[Path], pairs: Path, rho: float, seed: int, shard: int, shards: int
) -> None:
    """Write shard.parquet: one run of the sources' sentences, numbered as in the whole."""
    sentences = pl.scan_parquet(list(sources), glob=False)
    total = sentences.select(pl.len()).collect().item()
    first, end = (total * part // shards for part in (shard, shard + 1))
    corpus = sentences.slice(first, end - first).collect().with_columns(id=pl.int_range(first, end))
    if corpus.height:
        corpus = substitute(corpus, pl.read_parquet(pairs, glob=False), rho=rho, seed=seed)
    corpus.write_parquet(out / SHARD)


def join_shards(out: Path, *, shards: Sequence[Path], rho: float) -> None:
    """Write corpus.parquet."""
    tables = pl.scan_parquet([folder / SHARD for folder in shards], glob=False)
    tables.with_columns(rho=pl.lit(rho, pl.Float64)).sink_parquet(out / "corpus.parquet")
