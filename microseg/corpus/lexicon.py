"""jieba's lexicon, and drawing words from it."""

from functools import cache

import numpy as np
import polars as pl

from microseg.runtime.installed import installed_file


@cache
def lexicon() -> pl.DataFrame:
    """350,000 standard words: word, count, tag."""
    schema = {"word": pl.String, "count": pl.Int64, "tag": pl.String}
    table = pl.read_csv(
        installed_file("jieba", "dict.txt"), separator=" ", has_header=False, quote_char=None, schema=schema
    )
    return table.unique("word", keep="first", maintain_order=True)


def tags_of(words: pl.Series) -> pl.Series:
    """Each word's part of speech, or null."""
    known = lexicon().filter(pl.col("word").is_in(words.unique().implode()))
    return words.replace_strict(known["word"], known["tag"], default=None, return_dtype=pl.String)


def draw_in_group(groups: pl.Series, choices: pl.DataFrame, rng: np.random.Generator) -> pl.Series:
    """For each of `groups`, a `word` from the choices of that `group`, by `weight`. Null where there is none."""
    if choices.is_empty():
        return pl.repeat(None, len(groups), dtype=choices["word"].dtype, eager=True)
    choices = choices.sort("group", maintain_order=True).with_columns(end=pl.col("weight").cast(pl.Float64).cum_sum())
    ranges = choices.group_by("group").agg(low=(pl.col("end") - pl.col("weight")).first(), high=pl.last("end"))
    drawn = groups.to_frame("group").join(ranges, on="group", how="left", maintain_order="left")
    points = drawn["low"] + (drawn["high"] - drawn["low"]) * rng.random(len(groups))
    rows = np.searchsorted(choices["end"].to_numpy()[:-1], points.fill_null(0).to_numpy(), "right")
    return pl.select(pl.when(points.is_not_null()).then(choices["word"].gather(rows))).to_series()
