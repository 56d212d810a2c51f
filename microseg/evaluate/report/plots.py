"""Plots, as SVG text that needs no script, font or network."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl
import vl_convert

from microseg.evaluate.report.tables import SWEEPS
from microseg.evaluate.results import IS_HEADLINE, on_one_set, over_seeds, shown_name, sweep

COLOURS = ["#0b6e99", "#d9730d", "#3d8b62", "#9a5ab4", "#787774", "#c4554d"]
LABEL_COLOURS = alt.Scale(domain=["no Weibo labels", "adapted"], range=COLOURS[:2])
WIDTH = 560
LOSS_POINTS = 100  # in each curve
CONFIG = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "range": {"category": COLOURS},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 400, "gridColor": "#eee", "labelLimit": 480},
    "legend": {"labelFontSize": 12, "orient": "top", "title": None, "labelLimit": 360},
    "header": {"labelFontSize": 12, "labelLimit": 220},
}


def result_plots(scores: pl.DataFrame, differences: pl.DataFrame | None = None) -> dict[str, str]:
    """Each plot that the scores can fill, under the key of the table that it draws."""
    if scores.is_empty():
        return {}
    means = over_seeds(scores).with_columns(
        low=pl.col("f") - pl.col("f_sd").fill_null(0), high=pl.col("f") + pl.col("f_sd").fill_null(0)
    )
    plots = {}
    if (rows := on_one_set(means.filter(IS_HEADLINE))).height:
        plots["scores"] = _intervals(rows.sort("f", descending=True), "f", f"Word F on {rows['set'][0]}", ".2f")
        if rows["seen_words"].sum():
            plots["familiarity"] = _familiarity(rows)
    if differences is not None and (rows := on_one_set(differences)).height:
        rows = rows.with_columns(name=shown_name() + " − " + shown_name("other"))
        plots["differences"] = _intervals(rows, "difference", f"Lead in word F on {rows['set'][0]}", "+.2f")
    for key, (setting, title) in SWEEPS.items():
        if (rows := sweep(means, key, setting)).height:
            plots[key] = _curves(rows, title)
    return plots


def loss_plot(losses: Mapping[str, pl.DataFrame]) -> str:
    """A panel for each model and a curve for each of its seeds, averaged over stretches of steps."""
    stretch = (pl.int_range(pl.len()) * LOSS_POINTS // pl.len()).alias("stretch")
    rows = pl.concat(
        table.group_by(stretch, maintain_order=True)
        .agg(pl.max("step"), pl.mean("loss"))
        .with_columns(run=pl.lit(run), model=pl.lit(run).str.replace(r"-seed\d+$", ""), single=table.height == 1)
        for run, table in losses.items()
    )
    base = alt.Chart(rows, width=200, height=110).encode(
        alt.X("step:Q", title=None).axis(tickCount=3, format="~s", tickMinStep=1),
        alt.Y("loss:Q", title=None).axis(tickCount=4),
        detail="run:N",
    )
    curves = base.mark_line(color=COLOURS[0], strokeWidth=1.5, opacity=0.85)
    points = base.mark_circle(color=COLOURS[0]).transform_filter("datum.single")
    panels = (curves + points).facet(alt.Facet("model:N", title=None), columns=4)
    return _svg(panels.resolve_scale(x="independent", y="independent"))


def _intervals(rows: pl.DataFrame, value: str, title: str, format: str) -> str:
    base = alt.Chart(rows.select("name", "labels", "low", "high", value), width=WIDTH, height=alt.Step(26)).encode(
        alt.Y("name:N", title=None, sort=None).axis(grid=True, ticks=False, domain=False, labelPadding=8)
    )
    colour = alt.Color("labels:N", scale=LABEL_COLOURS)
    scale = alt.Scale(zero=value == "difference", padding=48, nice=False)
    layers = [
        base.mark_rule(strokeWidth=2).encode(alt.X("low:Q", title=title, scale=scale), alt.X2("high"), colour),
        base.mark_circle(size=90, opacity=1).encode(alt.X(f"{value}:Q", title=title).axis(tickCount=8), colour),
        base.mark_text(align="left", dx=9, fontSize=12).encode(
            alt.X("high:Q", title=title), alt.Text(f"{value}:Q", format=format)
        ),
    ]
    if value == "difference":
        layers.insert(0, alt.Chart(pl.DataFrame({"zero": [0]})).mark_rule().encode(alt.X("zero:Q", title=title)))
    return _svg(alt.layer(*layers))


def _familiarity(rows: pl.DataFrame) -> str:
    name = pl.format("{} ({})", "name", "labels")
    bars = pl.concat(
        rows.filter(pl.col(f"{group}_words") > 0).select(name=name, words=pl.lit(group), cut=f"{group}_cut_recall")
        for group in ("seen", "unseen")
    )
    chart = alt.Chart(bars, width=WIDTH, height=alt.Step(12)).mark_bar()
    return _svg(
        chart.encode(
            alt.X("cut:Q", title=f"Informal words cut right on {rows['set'][0]}, %").scale(domain=[0, 100]),
            alt.Y("name:N", title=None, sort=None).axis(ticks=False, domain=False, labelPadding=8),
            alt.YOffset("words:N"),
            alt.Color("words:N").scale(range=COLOURS[2:4]),
        )
    )


def _curves(rows: pl.DataFrame, title: str) -> str:
    """The swept values stand evenly spaced, since they grow by factors and may include zero."""
    rows = rows.select("x", "f", "low", "high", series=pl.format("{} ({})", "series", "labels"), set="set")
    base = alt.Chart(rows, width=WIDTH, height=240).encode(
        alt.X("x:O", title=title).axis(labelAngle=0), alt.Color("series:N")
    )
    y_title = f"Word F on {rows['set'][0]}"
    line = base.mark_line(point=alt.OverlayMarkDef(size=60)).encode(alt.Y("f:Q", title=y_title).scale(zero=False))
    return _svg(line + base.mark_rule().encode(alt.Y("low:Q", title=y_title), alt.Y2("high")))


def _svg(chart: Any) -> str:
    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False) | {"config": CONFIG}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
