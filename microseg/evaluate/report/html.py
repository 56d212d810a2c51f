"""A run's report: one HTML file that works offline."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from microseg.corpus.hidden_rows import without_test_rows
from microseg.corpus.substitute import LATER_DRAW
from microseg.corpus.tally import tally
from microseg.evaluate.report.plots import learning_plot, loss_plot, result_plots
from microseg.evaluate.report.sentences import side_by_side
from microseg.evaluate.report.tables import NONE, PUBLISHED, ReportTable, result_tables
from microseg.evaluate.results import by_model, holding, read_scores
from microseg.evaluate.significance import differences
from microseg.files.atomic import replacing
from microseg.store.lineage import Artifact, open_artifacts

REJECTED_EXAMPLES = 4


def write_report(path: Path, *, title: str, artifacts: Sequence[Path], notes: Sequence[str]) -> None:
    """Report on whatever the artifacts hold: scores, predictions, losses, dictionaries, corpora."""
    stages = {artifact.folder: artifact for artifact in open_artifacts(dict.fromkeys(artifacts))}
    scores, leads = read_scores(artifacts), differences(artifacts)
    losses, curves = (by_model(artifacts, file) for file in ("losses.parquet", "curve.parquet"))
    corpora = [stages[folder] for folder in holding(stages, "corpus.parquet")]
    environment = Environment(
        loader=PackageLoader("microseg.evaluate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("report.html").render(
        title=title,
        notes=notes,
        published=PUBLISHED,
        tables=list(result_tables(scores, leads)),
        plots=result_plots(scores, leads),
        sentences=side_by_side(artifacts),
        curves=learning_plot(curves) if curves else None,
        losses=loss_plot(losses) if losses else None,
        funnels=[_funnel(stages[folder]) for folder in holding(stages, "pairs.parquet", "rejected.parquet")],
        corpora=_corpora([corpus for corpus in corpora if not re.search(rf"{LATER_DRAW}\d+$", corpus.stage)]),
        stages=_stages(list(stages.values())),
    )
    with replacing(path) as partial:
        partial.write_text(page, "utf-8")


def _funnel(dictionary: Artifact) -> dict[str, Any]:
    kept, rejected = dictionary.table("pairs.parquet"), dictionary.table("rejected.parquet")
    examples = (
        without_test_rows(rejected)
        .group_by("reason")
        .agg(examples=pl.format("{} → {}", "informal", "formal").drop_nulls().head(REJECTED_EXAMPLES))
    )
    reasons = rejected.group_by("reason").len().join(examples, on="reason", how="left")
    return {
        "name": dictionary.stage,
        "candidates": kept.height + rejected.height,
        "kept": kept.height,
        "reasons": reasons.sort("len", "reason", descending=[True, False]).rows(),
        "kinds": kept.group_by("kind").len().sort("len", "kind", descending=[True, False]).rows(),
    }


def _corpora(corpora: Sequence[Artifact]) -> ReportTable:
    rows = []
    for corpus in corpora:
        counts = tally(corpus)
        rates = [NONE if rate is None else f"{rate:.4g}" for rate in (counts.rho, counts.rate)]
        rows.append([corpus.stage, *(f"{n:,}" for n in (counts.sentences, counts.words, counts.informal)), *rates])
    caption = "The actual rate is the share that was swapped, of the words that have an informal form. "
    caption += "Of several draws, the first is shown."
    header = ["Stage", "Sentences", "Words", "Informal words", "ρ", "Actual rate"]
    return ReportTable("corpora", "Corpora", caption, header, rows, names=1)


def _stages(stages: Sequence[Artifact]) -> ReportTable:
    rows = [[each.stage, each.name, f"{each.manifest['seconds']:,.1f}", f"{each.size / 1e6:,.1f}"] for each in stages]
    caption = "Seconds are from when the artifact was built. To look into one: microseg inspect ARTIFACT."
    return ReportTable("stages", "Artifacts", caption, ["Stage", "Artifact", "Seconds", "MB"], rows)
