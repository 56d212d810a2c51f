"""Results for the docs: small Parquet files with no sentences, and the regions of a Markdown page that show them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from microseg.errors import MicrosegError
from microseg.evaluate.report.plots import result_plots
from microseg.evaluate.report.tables import result_tables
from microseg.evaluate.results import SCORES, read_scores
from microseg.evaluate.significance import DIFFERENCES, differences
from microseg.files.atomic import replacing
from microseg.files.decoding import read_text
from microseg.store.artifacts import Store
from microseg.store.runs import read_runs

OPENING = re.compile(r"^<!-- results: (?P<name>[\w.=+-]+)/(?P<key>[\w-]+)(?P<plot>\.svg)? -->\n", re.MULTILINE)
CLOSING = "<!-- /results -->"
PAGE_LIMIT = 4 << 20  # bytes


@dataclass(frozen=True)
class Results:
    name: str  # the recipe's, or the exported folder's
    scores: pl.DataFrame
    differences: pl.DataFrame

    @classmethod
    def find(cls, source: str, storage: Path) -> Self:
        """A run by id or by recipe (its latest with scores), an exported folder, or a file of scores."""
        runs = [run for run in read_runs(storage) if source in (run.id, run.recipe) and run.scores and not run.error]
        if runs:
            folders = [Store(storage).artifacts / stage.artifact for stage in runs[-1].stages if stage.artifact]
            if (scores := read_scores(folders)).height != len(runs[-1].scores):
                raise MicrosegError(f"run {runs[-1].id}: some of its artifacts are gone; run the recipe again")
            return cls(runs[-1].recipe, scores, differences(folders))
        path = Path(source) / "scores.parquet" if Path(source).is_dir() else Path(source)
        if not path.is_file():
            raise MicrosegError(
                f'"{source}" is no scored run in {storage}, and {path} is no file; `microseg inspect` lists the runs'
            )
        beside = path.with_name("differences.parquet")
        leads = _read(beside, DIFFERENCES) if beside.is_file() else DIFFERENCES.to_frame()
        return cls(path.resolve().parent.name, _read(path, SCORES), leads)

    def export(self, folder: Path) -> None:
        for name, table in (("scores", self.scores), ("differences", self.differences)):
            with replacing(folder / self.name / f"{name}.parquet") as partial:
                table.write_parquet(partial)


def rewrite_page(page: Path, results: Sequence[Results]) -> list[str]:
    """Fill the regions that name one of the results, and write their plots to plots/ beside the page.

    A region opens with `<!-- results: paper/main -->`, or `paper/rho.svg` for a plot. Returns those filled.
    """
    text = read_text(page, limit=PAGE_LIMIT)
    tables = {each.name: {t.key: t for t in result_tables(each.scores, each.differences)} for each in results}
    plots = {each.name: result_plots(each.scores, each.differences) for each in results}
    files, filled, pieces, done = {}, [], [], 0
    for opening in OPENING.finditer(text):
        name, key, is_plot = opening.groups()
        place = f"{page}:{text.count(chr(10), 0, opening.start()) + 1}"
        end = text.find(CLOSING, opening.end())
        if end < 0 or OPENING.search(text, opening.end(), end):
            raise MicrosegError(f"{place}: this region never ends; put {CLOSING} on a line after it")
        if name not in tables:
            continue
        if key not in (known := plots[name] if is_plot else tables[name]):
            raise MicrosegError(f'{place}: {name} has no "{key}{is_plot or ""}"; choose from: {", ".join(known)}')
        content = tables[name][key].markdown()
        if is_plot:
            files[page.parent / "plots" / f"{name}-{key}.svg"] = plots[name][key] + "\n"
            content = f"![{tables[name][key].title}](plots/{name}-{key}.svg)\n"
        pieces += [text[done : opening.end()], f"\n{content}\n"]
        filled.append(f"{name}/{key}{is_plot or ''}")
        done = end
    if not filled:
        example = f"<!-- results: {results[0].name}/scores -->"
        raise MicrosegError(f"{page}: no region names these results; add the lines {example} and {CLOSING}")
    for path, content in (*files.items(), (page, "".join([*pieces, text[done:]]))):
        with replacing(path) as partial:
            partial.write_text(content, "utf-8")
    return filled


def _read(path: Path, schema: pl.Schema) -> pl.DataFrame:
    try:
        table = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError:
        raise MicrosegError(f"{path}: not a Parquet file; write it with `microseg tables RUN --export`") from None
    if missing := [name for name in schema if name not in table.columns]:
        raise MicrosegError(f'{path}: no column "{missing[0]}"; write it with `microseg tables RUN --export`')
    return table
