"""Frequent strings of up to four units, and their neighbours, in memory that does not grow with the text.

A string is one 64-bit key, made of its units' ids.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl

from microseg.pairs.discovery.spool import LONGEST, Keys, Spool

Places = npt.NDArray[np.intp]

BUCKET_BITS = 24
SORTED_AT_ONCE = 1 << 22
UNITS_PER_COUNT = 4_000_000  # a string must occur once in this many units, which bounds how many are kept


class Strings(NamedTuple):
    """All of one length in a chunk."""

    keys: Keys
    starts: Places  # in the chunk's ids
    length: int


def _tally(batches: Iterable[Keys]) -> pl.DataFrame:
    """The `count` of each `key`, in order. Sorting many keys at a time is several times quicker than hashing them."""
    total, held = pl.DataFrame(schema={"key": pl.UInt64, "count": pl.Int64}), []
    for keys in batches:
        held.append(keys)
        if sum(map(len, held)) >= max(SORTED_AT_ONCE, len(total)):  # which keeps the work of merging linear
            total, held = _plus(total, held), []
    return _plus(total, held) if held else total


def _plus(total: pl.DataFrame, held: list[Keys]) -> pl.DataFrame:
    keys, counts = np.unique(np.concatenate(held), return_counts=True)
    merged = total.merge_sorted(pl.DataFrame({"key": keys, "count": counts}, total.schema), "key")
    running = merged.with_columns(pl.col("count").cum_sum()).filter(pl.col("key").ne_missing(pl.col("key").shift(-1)))
    return running.with_columns(pl.col("count") - pl.col("count").shift(fill_value=0))


def _strings(ids: Keys) -> Iterator[Strings]:
    starts = np.flatnonzero(ids)
    keys = ids[starts]
    for length in range(1, LONGEST + 1):
        yield Strings(keys, starts, length)
        right = ids[starts + length]
        going = right > 0
        starts, keys = starts[going], keys[going] << np.uint64(16) | right[going]


def _bucket(keys: Keys) -> npt.NDArray[np.int64]:
    return (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - BUCKET_BITS)).view(np.int64)


def frequent(text: Spool, min_count: int) -> pl.DataFrame:
    """The exact `count` of each `key` that occurs often enough. A first pass, into buckets, rules out the rest."""
    threshold = max(min_count, text.total // UNITS_PER_COUNT)
    buckets = np.zeros((LONGEST, 1 << BUCKET_BITS), np.uint32)
    for ids, _ in text.chunks():
        for counts, (keys, _, _) in zip(buckets, _strings(ids), strict=True):
            np.add.at(counts, _bucket(keys), np.uint32(1))
    possible = buckets >= threshold
    del buckets
    found = (
        keys[is_possible[_bucket(keys)]]
        for ids, _ in text.chunks()
        for is_possible, (keys, _, _) in zip(possible, _strings(ids), strict=True)
    )
    return _tally(found).filter(pl.col("count") >= threshold)


def cohesion(grams: pl.DataFrame) -> pl.DataFrame:
    """Add `cohesion`: the log of how much more often than by chance the two sides of a string's weakest gap meet."""
    key, count = pl.col("key"), pl.col("count")
    total = grams.filter(key < 1 << 16)["count"].sum()

    def count_of(side: pl.Expr) -> pl.Expr:
        return side.replace_strict(grams["key"], grams["count"], default=None, return_dtype=pl.Float64)

    sides = [(count_of(key // (1 << 16 * gap)), count_of(key % (1 << 16 * gap))) for gap in range(1, LONGEST)]
    return grams.with_columns(cohesion=pl.min_horizontal((count * total / left / right).log() for left, right in sides))


def occurrences(text: Spool, wanted: pl.Series) -> Iterator[pl.DataFrame]:
    """For each batch, every place of a `wanted` key: its `post`, `day` and `start`."""
    finder = _Finder(wanted)
    for ids, pieces in text.chunks():
        found = finder.find(ids)
        yield pl.concat(pieces[starts - LONGEST].with_columns(key=finder.keys[ranks]) for ranks, starts, _ in found)


class _Finder:
    """Finds some keys in a chunk."""

    def __init__(self, wanted: pl.Series) -> None:
        self.keys = np.sort(wanted.to_numpy())
        self._possible = np.zeros(1 << BUCKET_BITS, np.bool_)
        self._possible[_bucket(self.keys)] = True

    def find(self, ids: Keys) -> Iterator[tuple[Places, Places, int]]:
        """For each length of string: which of `keys` each one found is, where it starts, and that length."""
        for keys, starts, length in _strings(ids):
            hits = np.flatnonzero(self._possible[_bucket(keys)])
            ranks = self.keys.searchsorted(keys[hits]).clip(max=len(self.keys) - 1)
            is_wanted = self.keys[ranks] == keys[hits]
            yield ranks[is_wanted], starts[hits[is_wanted]], length


def freedom(text: Spool, wanted: pl.Series) -> pl.DataFrame:
    """The entropy of each key's neighbours: `freedom` on its less varied side, and `freest` on the other.

    Each edge of a clause counts as a new neighbour.
    """
    finder = _Finder(wanted)
    neighbours = _tally(  # each as the rank of its key, then a bit for its side, and then its id
        (2 * ranks + side).astype(np.uint64) << np.uint64(16) | ids[at]
        for ids, _ in text.chunks()
        for ranks, starts, length in finder.find(ids)
        for side, at in enumerate((starts + length, starts - 1))
    )
    packed = neighbours["key"]
    counts = neighbours.with_columns(key=finder.keys[packed // (1 << 17)], side=packed // (1 << 16) % 2)
    counts = counts.with_columns(beside=packed % (1 << 16))
    count = pl.col("count")
    share = pl.when(pl.col("beside") == 0).then(1).otherwise(count) / count.sum()
    sides = counts.group_by("key", "side").agg(entropy=-(count / count.sum() * share.log()).sum())
    return sides.group_by("key").agg(freedom=pl.min("entropy"), freest=pl.max("entropy"))
