"""Invented sound-alikes of common words. They teach a model to notice slang and typos that no dictionary has."""

from pathlib import Path

import numpy as np
import polars as pl
from pypinyin import lazy_pinyin

from microseg.corpus.lexicon import draw_in_group, lexicon

COMMON_WORDS = 30_000
COMMON_CHARACTERS = 4_000
FORMS_PER_WORD = 4
ALSO_CHANGED = 0.3  # one character always changes, and each other one with this probability


def invent_homophones(out: Path, *, seed: int) -> None:
    """Write pairs.parquet: informal, formal."""
    rng = np.random.default_rng(seed)
    han = lexicon().filter(pl.col("word").str.contains(r"^\p{Han}{1,4}$"))
    spelled = han.select("word", "count", char=pl.col("word").str.extract_all("."))
    chars = spelled.explode("char").group_by("char").agg(pl.sum("count"))
    chars = chars.sort("count", "char", descending=True).head(COMMON_CHARACTERS)
    chars = chars.with_columns(sound=pl.Series(lazy_pinyin(chars["char"].to_list())))

    words = spelled.sort("count", "word", descending=True).head(COMMON_WORDS)
    forms = pl.concat([words] * FORMS_PER_WORD).with_row_index("form").explode("char")
    forms = forms.join(chars.select("char", "sound"), on="char", how="left", maintain_order="left")
    choices = chars.select(group="sound", word="char", weight=pl.col("count").sqrt())
    forms = forms.with_columns(other=draw_in_group(forms["sound"], choices, rng), draw=rng.random(forms.height))
    changes = (pl.col("draw") < ALSO_CHANGED) | (pl.col("draw") == pl.col("draw").min().over("form"))
    pairs = (
        forms.with_columns(char=pl.when(changes).then(pl.coalesce("other", "char")).otherwise("char"))
        .group_by("form", maintain_order=True)
        .agg(informal=pl.col("char").str.join(""), formal=pl.first("word"))
    )
    pairs.filter(pl.col("informal") != pl.col("formal")).drop("form").write_parquet(out / "pairs.parquet")
