"""Gold and predicted cuts side by side, for the report to search."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from microseg.corpus import sources
from microseg.evaluate.metrics import side
from microseg.evaluate.results import IS_HEADLINE, IS_PEER, LABELS, SHOWN_NAME, TUNING_ORDER, holding, read_scores

SENTENCES_PER_SET = 1000
MODELS_PER_SET = 12


def is_shown(name: str) -> bool:
    """The sets for tuning, and the user's own. Whoever reads a test set's errors can no longer be scored on it."""
    return name in TUNING_ORDER or not (name in (*sources.HELD_OUT, *sources.TRAINING) or name.startswith("weibo-"))


def side_by_side(artifacts: Iterable[Path]) -> list[dict[str, Any]]:
    """For each set that may be shown: its texts, the gold cuts, and each model's at its first seed."""
    scores = [
        read_scores([folder]).with_columns(folder=pl.lit(str(folder)))
        for folder in holding(artifacts, "scores.parquet", "predictions.parquet")
    ]
    if not scores:
        return []
    runs = (
        pl.concat(scores, how="diagonal_relaxed")
        .unique(["set", "model"], keep="first", maintain_order=True)
        .sort(~IS_HEADLINE, IS_PEER, -pl.col("f"), maintain_order=True)
        .with_columns(name=pl.format("{} ({})", SHOWN_NAME, LABELS))
    )
    sets = []
    for name in filter(is_shown, runs["set"].unique(maintain_order=True)):
        models = []
        for model, folder in runs.filter(set=name).head(MODELS_PER_SET).select("name", "folder").iter_rows():
            rows = pl.scan_parquet(Path(folder) / "predictions.parquet", glob=False).filter(set=name).collect()
            shown = rows.head(SENTENCES_PER_SET)
            models.append({"name": model, "cuts": _cuts(side(shown, "predicted"))})
        gold = _cuts(side(shown, "gold"))
        sets.append(
            {"name": name, "size": rows.height, "texts": shown["text"].to_list(), "gold": gold, "models": models}
        )
    return sets


def _cuts(corpus: pl.DataFrame) -> list[tuple[Any, ...]]:
    """For each sentence: its words' lengths, negative for an informal word, and those words' formal forms."""
    lengths = pl.col("words").list.eval(pl.element().str.len_chars().cast(pl.Int32))
    signs = pl.col("informal").list.eval(1 - 2 * pl.element().cast(pl.Int32))
    return corpus.select(lengths * signs, pl.col("formal").list.drop_nulls()).rows()
