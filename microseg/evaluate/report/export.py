"""A run's figures on their own: small Parquet files with no sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from microseg.errors import MicrosegError
from microseg.evaluate.results import SCORES, by_model, read_scores, with_as_published
from microseg.evaluate.significance import DIFFERENCES, differences
from microseg.files.atomic import replacing
from microseg.store.artifacts import Store
from microseg.store.runs import read_runs

CURVES = pl.Schema({"model": pl.String(), "pass": pl.Int64(), "f": pl.Float64(), "kept": pl.Boolean()})


@dataclass(frozen=True)
class Results:
    name: str  # the recipe's, or the exported folder's
    scores: pl.DataFrame
    differences: pl.DataFrame
    curves: dict[str, pl.DataFrame]  # the learning curve of each model that had a dev set

    @classmethod
    def find(cls, source: str, storage: Path) -> Self:
        """A run by id or by recipe (its latest with scores), an exported folder, or a file of scores."""
        runs = [run for run in read_runs(storage) if source in (run.id, run.recipe) and run.scores and not run.error]
        if runs:
            folders = [Store(storage).artifacts / stage.artifact for stage in runs[-1].stages if stage.artifact]
            if (scores := read_scores(folders)).height != len(runs[-1].scores):
                raise MicrosegError(f"run {runs[-1].id}: some of its artifacts are gone; run the recipe again")
            return cls(runs[-1].recipe, scores, differences(folders), by_model(folders, "curve.parquet"))
        path = Path(source) / "scores.parquet" if Path(source).is_dir() else Path(source)
        if not path.is_file():
            raise MicrosegError(
                f'"{source}" is no scored run in {storage}, and {path} is no file; `microseg inspect` lists the runs'
            )
        leads = _read_if_there(path.with_name("differences.parquet"), DIFFERENCES)
        passes = _read_if_there(path.with_name("curves.parquet"), CURVES)
        curves = {model: curve for (model,), curve in passes.partition_by("model", as_dict=True).items()}
        return cls(path.resolve().parent.name, with_as_published(_read(path, SCORES)), leads, curves)

    def export(self, folder: Path) -> None:
        named = (curve.with_columns(model=pl.lit(model)) for model, curve in sorted(self.curves.items()))
        curves = pl.concat([CURVES.to_frame(), *named], how="diagonal_relaxed")
        for name, table in (("scores", self.scores), ("differences", self.differences), ("curves", curves)):
            with replacing(folder / self.name / f"{name}.parquet") as partial:
                table.write_parquet(partial)


def _read_if_there(path: Path, schema: pl.Schema) -> pl.DataFrame:
    return _read(path, schema) if path.is_file() else schema.to_frame()


def _read(path: Path, schema: pl.Schema) -> pl.DataFrame:
    try:
        table = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError:
        raise MicrosegError(f"{path}: not a Parquet file; write it with `microseg tables RUN --export`") from None
    if missing := [name for name in schema if name not in table.columns]:
        raise MicrosegError(f'{path}: no column "{missing[0]}"; write it with `microseg tables RUN --export`')
    return table
