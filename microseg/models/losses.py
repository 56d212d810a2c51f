"""The loss curve that a trained model leaves for the report."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl


def write_losses(out: Path, losses: Sequence[float]) -> None:
    table = pl.DataFrame({"step": range(1, len(losses) + 1), "loss": losses}, {"step": pl.Int64, "loss": pl.Float64})
    table.write_parquet(out / "losses.parquet")
