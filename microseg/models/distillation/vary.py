"""More text for a teacher to label: copies of raw text with slang, typos and other words put in.

A student knows only the words that it has seen labelled. The copies show it the dictionary and the lexicon in context.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import pyarrow as pa
from pydantic import Field

from microseg.corpus.lexicon import draw_in_group, lexicon, tags_of
from microseg.corpus.schema import from_words
from microseg.corpus.substitute import replace_words, substitute
from microseg.settings import StrictSettings

Rate = Annotated[float, Field(ge=0, le=1)]

SMOOTHING = 0.5  # lexicon words are drawn by this power of their count
DOTTED_NAMES = 0.2


class VarySettings(StrictSettings):
    """For each word that qualifies, the probability that it is..."""

    slang: Rate = 0.05  # ...swapped for its informal form
    any_slang: Rate = 0.02  # ...swapped for the informal form of another word of its part of speech
    homophone: Rate = 0.01
    lexicon: Rate = 0.35  # ...swapped for any word of its part of speech
    unpunctuated: Rate = 0.1  # ...dropped, being punctuation


def vary(
    out: Path, *, labels: Path, pairs: Path, homophones: Path, copies: int, settings: VarySettings, seed: int
) -> None:
    """Write text.parquet."""
    corpus = as_corpus(pl.read_parquet(labels, glob=False))
    slang, sound_alikes = pl.read_parquet(pairs, glob=False), pl.read_parquet(homophones, glob=False)
    rng = np.random.default_rng([seed, *corpus["text"].head(20).str.join().item().encode()])  # each shard draws its own
    texts = []
    for _ in range(copies):
        copy = _swap_words(corpus, slang, settings, rng)
        copy = substitute(copy, slang, rho=settings.slang, seed=int(rng.integers(2**31)))
        texts.append(
            substitute(copy, sound_alikes, rho=settings.homophone, seed=int(rng.integers(2**31))).select("text")
        )
    pl.concat(texts).filter(pl.col("text").str.len_chars().is_between(1, 256)).write_parquet(out / "text.parquet")


def as_corpus(labels: pl.DataFrame, *, flagged: bool = False) -> pl.DataFrame:
    """A teacher's labels as a corpus table. If `flagged`, a word whose first character it flags is informal."""
    chars = labels.select("boundary", "informal", char=pl.col("text").str.extract_all("(?s).")).with_row_index(
        "sentence"
    )
    chars = chars.explode("boundary", "informal", "char")
    starts = ((chars["boundary"] > 127) | chars["sentence"].is_first_distinct()).arg_true()
    words = pl.Series(pa.LargeListArray.from_arrays([*starts, chars.height], chars["char"].to_arrow())).list.join("")
    table = chars[starts].select(
        "sentence", words=words, formal=pl.when(flagged & (pl.col("informal") > 127)).then(pl.lit(""))
    )
    return from_words(table.group_by("sentence", maintain_order=True).agg(pl.all()), "raw")


def _swap_words(
    corpus: pl.DataFrame, slang: pl.DataFrame, settings: VarySettings, rng: np.random.Generator
) -> pl.DataFrame:
    words = corpus["words"].explode()
    tags, draw = tags_of(words), pl.Series(rng.random(len(words)))
    long_words = lexicon().filter(pl.col("word").str.len_chars().is_between(2, 6))
    choices = long_words.select("word", group="tag", weight=pl.col("count") ** SMOOTHING)
    other = draw_in_group(tags, choices, rng)
    names = [draw_in_group(pl.repeat("nrt", len(words), eager=True), choices, rng) for _ in range(2)]
    forms = slang.select(word="informal", group=tags_of(slang["formal"]).str.head(1).fill_null("v"), weight=1.0)
    is_long = words.str.len_chars() > 1
    swapped = (
        pl.when(is_long, tags.str.starts_with("nr"), draw < settings.lexicon * DOTTED_NAMES)
        .then(names[0] + "·" + names[1])
        .when(is_long, draw < settings.lexicon)
        .then(other)
        .when(is_long, draw > 1 - settings.any_slang)
        .then(draw_in_group(tags.str.head(1), forms, rng))
        .when(words.str.contains(r"^[，。,！？]$"), draw < settings.unpunctuated)
        .then(pl.lit(""))
    )
    swaps = pl.select(word=swapped).with_row_index("index").drop_nulls("word")
    return replace_words(corpus, swaps.with_columns(formal=pl.lit(None, pl.String)))
