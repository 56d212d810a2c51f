"""A run's scores: gathered from its artifacts, and averaged over seeds."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from microseg.store.lineage import open_artifacts

SCORES = pl.Schema(
    {
        **dict.fromkeys(("set", "model", "kind", "table", "swept"), pl.String),
        "seed": pl.Int64,
        "adapted": pl.Boolean,
        "f": pl.Float64,
    }
)
SET_ORDER = ("weibo-test", "weibo-dev", "weibo-dev-held", "scoring", "validation")
TUNING_ORDER = ("weibo-dev", "weibo-dev-held", "validation")

IS_PEER = pl.col("kind") == "peer"
IS_HEADLINE = pl.col("table").is_in(["", "main"])  # the rest are points of a sweep or an ablation
SHOWN_NAME = pl.col("model") + pl.when("as_published").then(pl.lit(" (as published †)")).otherwise(pl.lit(""))
LABELS = pl.when("adapted").then(pl.lit("adapted")).otherwise(pl.lit("no Weibo labels"))


def holding(artifacts: Iterable[Path], *files: str) -> list[Path]:
    """The distinct folders that have all of these files."""
    return [folder for folder in dict.fromkeys(artifacts) if all((folder / file).is_file() for file in files)]


def by_model(artifacts: Iterable[Path], file: str) -> dict[str, pl.DataFrame]:
    """Each trained model's table of this name, where it has one with any rows."""
    models = open_artifacts(holding(artifacts, file))
    tables = {model.stage.removeprefix("train-"): model.table(file) for model in models}
    return {name: table for name, table in tables.items() if table.height}


def read_scores(artifacts: Iterable[Path]) -> pl.DataFrame:
    tables = [pl.read_parquet(folder / "scores.parquet", glob=False) for folder in holding(artifacts, "scores.parquet")]
    filled = [table for table in tables if table.height] or [SCORES.to_frame()]
    return pl.concat(map(with_as_published, filled), how="diagonal_relaxed")


def with_as_published(scores: pl.DataFrame) -> pl.DataFrame:
    """Scores that 0.1.0 stored lack this column: it knew the one such model of its `paper` recipe by name."""
    if "as_published" in scores.columns:
        return scores
    return scores.with_columns(as_published=pl.col("model") == "joint-published")


def over_seeds(scores: pl.DataFrame) -> pl.DataFrame:
    """A row for each model and set: every metric's mean, its standard deviation as `*_sd`, and the count of `seeds`."""
    metrics = pl.selectors.numeric().exclude("seed", "rho")
    return (
        scores.group_by("model", "set", maintain_order=True)
        .agg(
            pl.first("kind", "table", "swept", "adapted", "as_published"),
            metrics.mean(),
            metrics.std().name.suffix("_sd"),
            seeds=pl.len(),
        )
        .with_columns(name=SHOWN_NAME, labels=LABELS)
    )


def ordered_sets(scores: pl.DataFrame, first: Sequence[str] = ()) -> list[str]:
    present = scores["set"].unique(maintain_order=True).to_list()
    return [name for name in dict.fromkeys([*first, *SET_ORDER, *present]) if name in present]


def on_one_set(scores: pl.DataFrame, first: Sequence[str] = ()) -> pl.DataFrame:
    """The rows of the set on which the most models were scored. Ties go by `first`, and then to Weibo's test split."""
    if scores.is_empty():
        return scores
    models = dict(scores.group_by("set").agg(pl.n_unique("model")).iter_rows())
    return scores.filter(set=max(ordered_sets(scores, first), key=lambda name: models[name]))


def sweep(means: pl.DataFrame, table: str, setting: str) -> pl.DataFrame:
    """A table's rows with the swept setting as `x`. A `series` is named by its `choice`, or else by its model."""
    swept = pl.col("swept").str
    rows = means.filter(table=table).with_columns(
        x=swept.json_path_match(f"$.{setting}").cast(pl.Float64, strict=False),
        series=pl.coalesce(swept.json_path_match("$.choice"), pl.col("model").str.replace(r"-\w+=.*$", "")),
    )
    return on_one_set(rows.drop_nulls("x"), TUNING_ORDER).sort("x", maintain_order=True)
