"""Scores for a pair list of unknown quality, which has no sentences to show for its pairs.

Such lists are mostly made by machine: one respelling applied to every word that it fits. A pair from a large family of
that sort counts only where the trusted pairs show that people use the respelling, and the word is a common one.
"""

import polars as pl

from microseg.corpus.lexicon import lexicon
from microseg.pairs.likeness import Likeness, likeness
from microseg.pairs.standard import ORDINARY_COUNT

FAMILY = 20  # pairs of one pattern in one list, from which they look mass-produced


def pattern(informal: str, formal: str, tie: Likeness) -> str:
    """The rule that would generate a pair of folded forms: one swapped character, doubling, initials or clipping."""
    if len(informal) == 2 and informal[0] == informal[1] and informal[0] in formal:
        return "doubling"
    if len(informal) < len(formal) and set(informal) <= set(formal):
        return "clipping"
    if tie.kind == "initials":
        return "initials"
    swaps = {one + other for one, other in zip(informal, formal, strict=False) if one != other}
    if len(informal) == len(formal) and len(swaps) == 1:
        return swaps.pop()
    return "initials" if informal.isascii() and len(informal) == len(formal) else f"{informal}>{formal}"


def described(pairs: pl.DataFrame) -> pl.DataFrame:
    """Add each pair's `tie`, the `tie_kind` that gives it, and its `pattern`."""
    forms = pairs.select("key", "formal_key").iter_rows()
    rows = [(*(tie := likeness(informal, formal)), pattern(informal, formal, tie)) for informal, formal in forms]
    schema = {"tie": pl.Float64, "tie_kind": pl.String, "pattern": pl.String}
    return pairs.hstack(pl.DataFrame(rows, schema=schema, orient="row"))


def score_listed(listed: pl.DataFrame, trusted: pl.DataFrame) -> pl.DataFrame:
    """Add `score`, `kind`, and the `doubt` that a low score stems from. Both tables have `key` and `formal_key`."""
    swaps = trusted.filter(pl.col("key").str.len_chars() == pl.col("formal_key").str.len_chars()).select(
        pattern=pl.col("key").str.split(""), formal=pl.col("formal_key").str.split("")
    )
    precedents = (
        swaps.explode("pattern", "formal").group_by(pattern=pl.col("pattern") + pl.col("formal")).len("precedents")
    )
    table = described(listed).join(precedents, on="pattern", how="left", maintain_order="left")

    def count(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(lexicon()["word"], lexicon()["count"], default=0, return_dtype=pl.Int64)

    tie, standard = pl.col("tie"), count("key") >= ORDINARY_COUNT
    everyday = pl.col("formal_key").is_in(trusted["formal_key"].implode())
    frequency = (count("formal_key") + 1).log10() + everyday
    mass_produced = pl.len().over("source", "pattern") >= FAMILY
    single_odds = 0.9 + tie + 0.2 * frequency - 2.5 * standard * (1 - tie / 2)
    precedent = pl.col("precedents").fill_null(0).log1p().clip(upper_bound=2.5)
    family_odds = -3.5 + 1.2 * precedent + frequency.clip(upper_bound=3) - 2 * standard
    odds = pl.when(mass_produced).then(family_odds).otherwise(single_odds)
    doubt = pl.when(mass_produced).then(pl.lit("mass-produced")).when(standard).then(pl.lit("ordinary word"))
    return table.with_columns(
        score=(1 / (1 + (-odds).exp())).round(4), kind=pl.col("kind").fill_null(pl.col("tie_kind")), doubt=doubt
    )
