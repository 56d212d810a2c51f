"""The clean stage: one dictionary from all the pair lists and mined pairs."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from pydantic import Field

from microseg.corpus.lexicon import lexicon
from microseg.files.sheets import write_sheet
from microseg.pairs.read import ENTRIES, read_entries
from microseg.pairs.schema import PAIRS, folded
from microseg.settings import Frozen


class CleanSettings(Frozen):
    accept: float = Field(0.7, ge=0, le=1)  # the score from which a mined or untrusted pair is kept
    review: float = Field(0.4, ge=0, le=1)  # and from which it is worth a look
    untrusted: tuple[str, ...] = ()  # names of dictionary files to score like mined pairs
    encoding: str | None = None


def clean(
    out: Path,
    *,
    dictionaries: Sequence[Path],
    user_dictionaries: Sequence[Path],
    mined: Sequence[Path],
    settings: CleanSettings,
) -> None:
    """Write pairs.parquet, rejected.parquet, blocked.parquet and review.csv."""
    files = [*user_dictionaries, *dictionaries]
    entries = pl.concat([ENTRIES.to_frame(), *(read_entries(path, settings.encoding) for path in files)])
    blocked = entries.filter("blocked").select("informal", "formal")
    listed = entries.filter(~pl.col("blocked")).with_columns(
        pl.col("kind").fill_null("coinage"),
        pl.col("ordinary").fill_null(pl.col("informal").is_in(lexicon()["word"].implode())),
        score=pl.when(pl.col("source").is_in(settings.untrusted)).then(settings.review).otherwise(1.0),
    )
    pairs = pl.concat([table.select(PAIRS.names()) for table in (listed, *map(pl.read_parquet, mined))])
    pairs = pairs.filter(pl.struct(folded(pl.col("informal", "formal"))).is_first_distinct())
    whole = blocked.filter(pl.col("formal").is_null())["informal"].implode()
    pairs = pairs.with_columns(
        reason=pl.when(
            pl.col("informal").is_in(whole) | pl.struct("informal", "formal").is_in(blocked.to_struct().implode())
        )
        .then(pl.lit("blocked"))
        .when(pl.col("score") < settings.accept)
        .then(pl.lit("doubtful"))
    )
    pairs.filter(pl.col("reason").is_null()).drop("reason").write_parquet(out / "pairs.parquet")
    pairs.drop_nulls("reason").write_parquet(out / "rejected.parquet")
    blocked.write_parquet(out / "blocked.parquet")
    write_sheet(pairs.filter(reason="doubtful").with_columns(decision=pl.lit("")), out / "review.csv")
