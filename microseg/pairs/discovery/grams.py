"""Frequent strings of up to four units in raw text, and their neighbours, in memory that does not grow with the text.

A unit is a Chinese character or a run of letters and digits. Each has a 16-bit id, so a string is one 64-bit key with
its last unit lowest; id 0 is anything else, and no string holds it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl

LONGEST = 4
BUCKET_BITS = 24
UNITS_PER_COUNT = 4_000_000  # a string must occur once in this many units, which bounds how many are kept
_UNIT = r"[a-z0-9]+|\p{Han}|[^a-z0-9\p{Han}]+"
_IS_WORDLIKE = r"^(?:[a-z0-9]{1,12}|\p{Han})$"
_NOT_PROSE = r"https?://[!-~]+|[a-z0-9._-]+\.(?:com|cn|net|org)[!-~]*|&#?[a-z0-9]{2,6};|@[\w-]{1,30}|\[\w{1,8}\]|[0-9]+(?:[.:/-][0-9]+)+"
Keys = npt.NDArray[np.uint64]


@dataclass(frozen=True)
class Spool:
    """Folded text as unit ids, a file for each batch."""

    files: list[Path]
    units: pl.DataFrame  # id, unit, count

    def chunks(self) -> Iterator[Keys]:
        for file in self.files:
            units = pl.read_parquet(file, glob=False)["unit"]
            ids = units.replace_strict(self.units["unit"], self.units["id"], default=0, return_dtype=pl.UInt64)
            yield np.pad(ids.to_numpy(), LONGEST)

    @property
    def total(self) -> int:
        return int(self.units["count"].sum())

    def spell(self, key: pl.Expr) -> pl.Expr:
        ids = [key // (1 << 16 * place) % (1 << 16) for place in reversed(range(LONGEST))]
        return pl.concat_str(
            one.replace_strict(self.units["id"], self.units["unit"], default="", return_dtype=pl.String) for one in ids
        )


def spool(batches: Iterable[pl.Series], folder: Path) -> Spool:
    files: list[Path] = []
    counts = pl.DataFrame(schema={"unit": pl.String, "count": pl.Int64})
    for batch in batches:
        units = (batch.str.replace_all(_NOT_PROSE, " ") + " ").str.extract_all(_UNIT).explode().to_frame("unit")
        files.append(folder / f"units-{len(files)}.parquet")
        units.write_parquet(files[-1], compression="lz4")
        found = (
            units.group_by("unit").agg(count=pl.len().cast(pl.Int64)).filter(pl.col("unit").str.contains(_IS_WORDLIKE))
        )
        counts = _summed([counts, found], "unit").top_k(1 << 18, by=["count", "unit"])
    units = counts.sort("count", "unit", descending=True).head((1 << 16) - 1).with_row_index("id", 1)
    return Spool(files, units.cast({"id": pl.UInt64}))


def _summed(tables: list[pl.DataFrame], *by: str) -> pl.DataFrame:
    return pl.concat(tables).group_by(by).agg(pl.col("count").sum())


def _accumulated(tables: Iterable[pl.DataFrame], *by: str) -> pl.DataFrame:
    """How often each value of `by` occurs. Sums are merged only as they double, which keeps the work linear."""
    sums: list[pl.DataFrame] = []
    for table in tables:
        sums.append(table.group_by(by).agg(count=pl.len().cast(pl.Int64)))
        if sum(map(len, sums)) > 2 * len(sums[0]):
            sums = [_summed(sums, *by)]
    return _summed(sums, *by)


def _strings(ids: Keys) -> Iterator[tuple[Keys, Keys, Keys]]:
    """For each length, every string's key with the ids on its left and right."""
    starts = np.flatnonzero(ids)
    keys = ids[starts]
    for length in range(1, LONGEST + 1):
        right = ids[starts + length]
        yield keys, ids[starts - 1], right
        going = right > 0
        starts, keys = starts[going], keys[going] << np.uint64(16) | right[going]


def _bucket(keys: Keys) -> npt.NDArray[np.int64]:
    return (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - BUCKET_BITS)).view(np.int64)


def frequent(text: Spool, min_count: int) -> pl.DataFrame:
    """The exact `count` of each `key` that occurs often enough. A first pass, into buckets, rules out the rest."""
    threshold = max(min_count, text.total // UNITS_PER_COUNT)
    buckets = np.zeros((LONGEST, 1 << BUCKET_BITS), np.uint32)
    for ids in text.chunks():
        for counts, (keys, _, _) in zip(buckets, _strings(ids), strict=True):
            np.add.at(counts, _bucket(keys), np.uint32(1))
    possible = buckets >= threshold
    del buckets
    found = (
        pl.DataFrame({"key": keys[is_possible[_bucket(keys)]]})
        for ids in text.chunks()
        for is_possible, (keys, _, _) in zip(possible, _strings(ids), strict=True)
    )
    return _accumulated(found, "key").filter(pl.col("count") >= threshold)


def cohesion(grams: pl.DataFrame) -> pl.DataFrame:
    """Add `cohesion`: the log of how much more often than by chance the two sides of a string's weakest gap meet."""
    key, count = pl.col("key"), pl.col("count")
    total = grams.filter(key < 1 << 16)["count"].sum()

    def count_of(side: pl.Expr) -> pl.Expr:
        return side.replace_strict(grams["key"], grams["count"], default=None, return_dtype=pl.Float64)

    sides = [(count_of(key // (1 << 16 * gap)), count_of(key % (1 << 16 * gap))) for gap in range(1, LONGEST)]
    return grams.with_columns(cohesion=pl.min_horizontal((count * total / left / right).log() for left, right in sides))


def freedom(text: Spool, wanted: pl.Series) -> pl.DataFrame:
    """The entropy of each key's neighbours on its less varied side. Each edge of a clause counts as a new neighbour."""
    possible = np.zeros(1 << BUCKET_BITS, np.bool_)
    possible[_bucket(wanted.to_numpy())] = True

    def neighbours() -> Iterator[pl.DataFrame]:
        for ids in text.chunks():
            for keys, *sides in _strings(ids):
                hits = np.flatnonzero(possible[_bucket(keys)])
                for side, beside in enumerate(sides):
                    yield pl.DataFrame({"key": keys[hits], "beside": beside[hits] << np.uint64(1) | np.uint64(side)})

    count = pl.col("count")
    share = pl.when(pl.col("beside") < 2).then(1).otherwise(count) / count.sum()
    counts = _accumulated(neighbours(), "key", "beside").sort("key", "beside")
    sides = counts.group_by("key", pl.col("beside").mod(2).alias("side")).agg(
        freedom=-(count / count.sum() * share.log()).sum()
    )
    return sides.group_by("key").agg(pl.col("freedom").min())
