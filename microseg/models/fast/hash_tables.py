"""Choosing which keys get an entry in the fast model's hash tables, and finding them again."""

from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl
from numba import njit

from microseg.runtime.kernel.buckets import BUCKET, WAYS, find, place
from microseg.runtime.kernel.native import address_of
from microseg.runtime.kernel.tables import Array

Hashes = npt.NDArray[np.uint64]


def tally(hashes: Hashes, worth: Array, **firsts: Array) -> pl.DataFrame:
    """A row for each distinct `hash` that is worth anything, with its summed `worth` and its first of each other."""
    table = pl.DataFrame({"hash": hashes, "worth": worth, **firsts}).filter(pl.col("worth") > 0)
    # Whole numbers add up the same in any order, which keeps training reproducible on any number of threads.
    total = (pl.col("worth") * 1024).cast(pl.Int64).sum() / 1024
    return table.group_by("hash").agg(total, *(pl.first(name) for name in firsts))


def fill_table(candidates: pl.DataFrame, most_buckets: int) -> Array:
    """A table of the candidates (`hash`, `worth`, `extends`). A bucket that overflows keeps the worthiest, in order."""
    table = np.zeros(min(most_buckets, candidates.height + 1), BUCKET)
    ranked = _ranked(candidates, len(table))
    table["tags"][ranked["bucket"], ranked["way"]] = ranked["tag"].to_numpy() & 0xFFFE | ranked["extends"].to_numpy()
    return table


def extend_table(table: Array, candidates: pl.DataFrame) -> Array:
    """A trained table with these candidates too, each in place of its bucket's least worthy entry."""
    table = table.copy()
    present = look_up(table, candidates["hash"].to_numpy())[0]
    wanted = np.zeros(table["tags"].shape, np.bool_)
    wanted[np.divmod(present[present >= 0], WAYS)] = True
    for bucket, tag in _ranked(candidates.filter(present < 0), len(table)).select("bucket", "tag").rows():
        if not wanted[bucket].all():
            way = np.flatnonzero(~wanted[bucket])[-1]
            table["tags"][bucket, way], table["weights"][bucket, way], wanted[bucket, way] = tag & 0xFFFE, 0, True
    prefixes = look_up(table, candidates.filter("extends")["hash"].to_numpy())[0]
    table["tags"][np.divmod(prefixes[prefixes >= 0], WAYS)] |= 1
    return table


def _ranked(candidates: pl.DataFrame, buckets: int) -> pl.DataFrame:
    bucket, tag = place(candidates["hash"].to_numpy(), buckets)
    placed = candidates.with_columns(bucket=bucket, tag=tag).sort("worth", "hash", descending=True)
    placed = placed.unique(["bucket", "tag"], keep="first", maintain_order=True)
    return placed.with_columns(way=pl.int_range(pl.len()).over("bucket")).filter(pl.col("way") < WAYS)


def look_up(table: Array, hashes: Hashes) -> tuple[npt.NDArray[np.int32], npt.NDArray[np.bool_]]:
    """Each key's entry or -1, and whether longer n-grams begin with it, exactly as the kernel finds them."""
    entries, extends = np.empty(hashes.shape, np.int32), np.empty(hashes.shape, np.bool_)
    _look_up(address_of(table), len(table), np.array(hashes).ravel(), entries.ravel(), extends.ravel())
    return entries, extends


@njit(nogil=True)  # type: ignore[untyped-decorator]
def _look_up(table: int, buckets: int, hashes: Any, entries: Any, extends: Any) -> None:
    for index in range(len(hashes)):
        entries[index], _, extends[index] = find(table, buckets, hashes[index])
