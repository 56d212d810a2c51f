"""Choosing which keys get an entry in the fast model's hash tables."""

import numpy as np
import polars as pl

from microseg.runtime.kernel.buckets import BUCKET, WAYS, place
from microseg.runtime.kernel.features import Hashes, look_up
from microseg.runtime.kernel.tables import Array

PREFIX_WORTH = 100  # in units of weight: the longer entries that it begins are lost with it


def tally(hashes: Hashes, priority: Array, **firsts: Array) -> pl.DataFrame:
    """A row for each distinct `hash` of any priority, with its summed `priority` and its first of each other."""
    table = pl.DataFrame({"hash": hashes, "priority": priority, **firsts}).filter(pl.col("priority") > 0)
    # Whole numbers add up the same in any order, which keeps training reproducible on any number of threads.
    total = (pl.col("priority") * 1024).cast(pl.Int64).sum() / 1024
    return table.group_by("hash").agg(total, *(pl.first(name) for name in firsts))


def fill_table(candidates: pl.DataFrame, most_buckets: int) -> Array:
    """A table of the candidates (`hash`, `priority`, `extends`). A full bucket keeps the highest, in order."""
    table = np.zeros(min(most_buckets, candidates.height + 1), BUCKET)
    ranked = _ranked(candidates, len(table))
    table["tags"][ranked["bucket"], ranked["way"]] = ranked["tag"].to_numpy() & 0xFFFE | ranked["extends"].to_numpy()
    return table


def extend_table(table: Array, candidates: pl.DataFrame) -> Array:
    """A trained table with these candidates too, each in place of the entry of its bucket that will be missed least."""
    table = table.copy()
    present = look_up(table, candidates["hash"].to_numpy())[0]
    wanted = np.zeros(table["tags"].shape, np.bool_)
    wanted[np.divmod(present[present >= 0], WAYS)] = True
    size, is_prefix = abs(table["weights"].astype(np.int32)).sum(2), table["tags"] & 1
    worth = (size + PREFIX_WORTH * is_prefix) * np.arange(WAYS, 0, -1)  # the commoner entries come first
    for bucket, tag in _ranked(candidates.filter(present < 0), len(table)).select("bucket", "tag").rows():
        if not wanted[bucket].all():
            way = np.where(wanted[bucket], np.inf, worth[bucket]).argmin()
            table["tags"][bucket, way], table["weights"][bucket, way], wanted[bucket, way] = tag & 0xFFFE, 0, True
    prefixes = look_up(table, candidates.filter("extends")["hash"].to_numpy())[0]
    table["tags"][np.divmod(prefixes[prefixes >= 0], WAYS)] |= 1
    return table


def _ranked(candidates: pl.DataFrame, buckets: int) -> pl.DataFrame:
    bucket, tag = place(candidates["hash"].to_numpy(), buckets)
    placed = candidates.with_columns(bucket=bucket, tag=tag).sort("priority", "hash", descending=True)
    placed = placed.unique(["bucket", "tag"], keep="first", maintain_order=True)
    return placed.with_columns(way=pl.int_range(pl.len()).over("bucket")).filter(pl.col("way") < WAYS)
