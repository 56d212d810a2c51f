"""The tables of results, as text that the report, Prefect and the docs all show."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from microseg.evaluate.results import IS_HEADLINE, IS_PEER, on_one_set, ordered_sets, over_seeds, sweep

Row = Mapping[str, Any]

CUTS = {"precision": "P", "recall": "R", "f": "F", "correct_sentences": "Right sentences"}
KINDS_OF_WORD = {"formal_cut_recall": "Formal cut", "informal_cut_recall": "Informal cut"}
DETECTION = {
    "detection_precision": "Detect P",
    "detection_recall": "Detect R",
    "detection_f": "Detect F",
    "normalization_recall": "Right form",
}
METRICS = CUTS | KINDS_OF_WORD | DETECTION
SWEEPS = {"rho": ("rho", "ρ"), "beam": ("beam", "Beam"), "active": ("share", "Share of gaps labelled")}
SWEEP_TITLES = {"rho": "Substitution rate", "beam": "Beam width", "active": "Active against random choice"}
SWEEP_FINDINGS = {
    "rho": "Published: F rose up to ρ = 0.05, held to 0.1, then fell.",
    "beam": "Published: the joint model gained up to a beam of 4, the baseline hardly at all.",
    "active": "Gold labels answer about the chosen gaps. Published: about 3% of gaps added 0.92 F.",
}
FORMAL_SETS = ("people-daily-test", "gcdt-test", "ud-gsdsimp-test")
PAPERS = tomllib.loads((Path(__file__).with_name("templates") / "published.toml").read_text("utf-8"))
PUBLISHED = "published: "
NONE = "–"
METRICS_NOTE = (
    "Formal cut and informal cut are recall on each kind of word. Detection asks for the cut and the informal flag, "
    "and right form for the formal form too."
)
SPREAD_NOTE = "± is the standard deviation over seeds."
AS_PUBLISHED_NOTE = "† A reconstruction, from the first pairs of the published dictionary, which contain test words."


@dataclass(frozen=True)
class ReportTable:
    key: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 2  # leading columns that hold names rather than figures

    @property
    def note(self) -> str:
        cells = "".join(cell for row in self.rows for cell in row)
        return " ".join([self.caption, *(note for note in (SPREAD_NOTE, AS_PUBLISHED_NOTE) if note[0] in cells)])

    def markdown(self) -> str:
        rule = [*[":--"] * self.names, *["--:"] * (len(self.header) - self.names)]
        lines = [list(map(_escape, self.header)), rule, *(list(map(_escape, row)) for row in self.rows)]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_escape(self.note)}\n"


def markdown_tables(scores: pl.DataFrame, differences: pl.DataFrame | None = None) -> dict[str, str]:
    """Each table that the scores can fill. The keys are fit to name Prefect artifacts."""
    return {table.key: table.markdown() for table in result_tables(scores, differences)}


def result_tables(scores: pl.DataFrame, differences: pl.DataFrame | None = None) -> Iterator[ReportTable]:
    if scores.is_empty():
        return
    means = over_seeds(scores).sort(IS_PEER, "model")
    if (headline := means.filter(IS_HEADLINE)).height:
        yield _by_set("scores", "Word F on each set", "Percentages over exact character spans.", headline)
        yield _main(headline)
        yield _familiarity(on_one_set(headline))
    if differences is not None and differences.height:
        yield _differences(on_one_set(differences), dict(means.select("model", "name").iter_rows()))
    if (rows := headline.filter(kind=PAPERS["formal"]["kind"]))["set"].is_in(FORMAL_SETS).any():
        yield _by_set("formal", "From formal text to microblog text", PAPERS["formal"]["caption"], rows, FORMAL_SETS)
    for key, (setting, heading) in SWEEPS.items():
        if (rows := sweep(means, key, setting)).height:
            metrics = CUTS | KINDS_OF_WORD | {"detection_recall": "Detect R"}
            body = [[row["series"], row["labels"], f"{row['x']:g}", *_cells(row, metrics)] for row in _by_series(rows)]
            header = ["Series", "Labels", heading, *metrics.values()]
            yield ReportTable(key, SWEEP_TITLES[key], f"On {rows['set'][0]}. {SWEEP_FINDINGS[key]}", header, body)
    for key, paper in PAPERS["ablations"].items():
        if (rows := means.filter(table=key)).height:
            steps = {f"{key}-{name}": place for place, name in enumerate(paper["rows"])}
            rows = rows.sort(pl.col("model").replace_strict(steps, default=len(steps)), "model")
            yield _metrics(key, paper["title"], rows, CUTS, paper["rows"], paper["source"])
    others = means.filter(~IS_HEADLINE, ~pl.col("table").is_in([*SWEEPS, *PAPERS["ablations"]]))
    for (name,), rows in others.group_by("table", maintain_order=True):
        yield _metrics(f"table-{re.sub('[^a-z0-9]+', '-', name.lower())}", name, rows, METRICS)


def _by_set(key: str, title: str, caption: str, means: pl.DataFrame, first: Sequence[str] = ()) -> ReportTable:
    sets = ordered_sets(means, first)
    body = []
    for (name, labels), rows in means.group_by("name", "labels", maintain_order=True):
        cells = {row["set"]: _cell(row, "f") for row in rows.iter_rows(named=True)}
        body.append([name, labels, *(cells.get(name, NONE) for name in sets)])
    return ReportTable(key, title, caption, ["Model", "Labels", *sets], body)


def _main(rows: pl.DataFrame) -> ReportTable:
    on_weibo = on_one_set(rows)["set"][0].startswith("weibo-")
    figures = {kind: row for kind, row in PAPERS["main"]["rows"].items() if on_weibo and kind in rows["kind"]}
    return _metrics("main", "Segmentation and detection", rows, METRICS, figures, PAPERS["main"]["source"])


def _metrics(
    key: str,
    title: str,
    means: pl.DataFrame,
    metrics: Mapping[str, str],
    figures: Mapping[str, Mapping[str, float]] | None = None,
    source: str = "",
) -> ReportTable:
    rows = on_one_set(means)
    body = [[row["name"], row["labels"], str(row["seeds"]), *_cells(row, metrics)] for row in rows.to_dicts()]
    for name, row in (figures or {}).items():
        body.append([PUBLISHED + name, "their own data", NONE, *(str(row.get(metric, NONE)) for metric in metrics)])
    absent = [name for name in means["name"].unique(maintain_order=True) if name not in rows["name"]]
    caption = f"On {rows['set'][0]}" + (f", where {', '.join(absent)} had no score." if absent else ".")
    caption += f" {METRICS_NOTE}" * (metrics is METRICS) + f" Published rows: {source}." * bool(figures)
    return ReportTable(key, title, caption, ["Model", "Labels", "Seeds", *metrics.values()], body)


def _familiarity(rows: pl.DataFrame) -> ReportTable:
    header, body = ["Model", "Labels"], [[row["name"], row["labels"]] for row in rows.to_dicts()]
    for group in ("seen", "unseen"):
        header += [f"{group.title()} words", f"{group.title()}: cut", f"{group.title()}: detected"]
        for cells, row in zip(body, rows.to_dicts(), strict=True):
            count, metrics = row[f"{group}_words"], [f"{group}_cut_recall", f"{group}_detection_recall"]
            cells += [f"{count:.0f}", *(_cell(row, metric) if count else NONE for metric in metrics)]
    caption = f"Recall on {rows['set'][0]}. A word is seen if the model's training text showed it as informal."
    return ReportTable("familiarity", "Seen and unseen informal words", caption, header, body)


def _differences(rows: pl.DataFrame, shown_names: dict[str, str]) -> ReportTable:
    body = [
        [
            *(row[name] for name in ("model", "labels", "other", "other_labels")),
            f"{row['difference']:+.2f}",
            f"{row['low']:+.2f} to {row['high']:+.2f}",
            f"{row['t']:.1f}",
            "< 0.001" if row["p"] < 0.001 else f"{row['p']:.3f}",
        ]
        for row in rows.with_columns(pl.col("model", "other").replace(shown_names)).to_dicts()
    ]
    caption = (
        f"On the {rows['sentences'][0]:,} sentences of {rows['set'][0]}, with seeds averaged. The interval is from a "
        "paired bootstrap over sentences; t and p are from a paired t-test on each sentence's F."
    )
    header = ["Model", "Labels", "Against", "Labels", "Lead in F", "95% interval", "t", "p"]
    return ReportTable("differences", "Is the difference real?", caption, header, body, names=4)


def _by_series(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return rows.sort("series", "x").to_dicts()


def _cells(row: Row, metrics: Mapping[str, str]) -> list[str]:
    return [_cell(row, metric) for metric in metrics]


def _cell(row: Row, metric: str) -> str:
    is_detection = "detection" in metric or metric in DETECTION
    if is_detection and not row["detection_recall"]:  # as for a model that flags nothing
        return NONE
    spread = row[f"{metric}_sd"]
    return f"{row[metric]:.2f}" + ("" if spread is None else f" ± {spread:.2f}")


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
