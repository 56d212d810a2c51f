"""Accuracy and speed of the shipped model and its peers, in one run. With --plot, redraws docs/plots/peers.svg."""

import sys
from functools import partial
from pathlib import Path

import altair as alt
import polars as pl
import pyarrow as pa
from samples import comments, fetcher
from speed import each, fastest

import microseg
from microseg.corpus.load import read_source
from microseg.corpus.schema import corpus_table
from microseg.corpus.sources import source_files
from microseg.evaluate.metrics import score
from microseg.evaluate.peers import PEERS, load_peer

SETS = ("weibo-test", "scoring", "gcdt-test", "ud-gsdsimp-test", "ud-hk")
PLOT = Path(__file__).parents[1] / "docs" / "plots" / "peers.svg"
POSTS = 20_000


def gold(name: str) -> pl.DataFrame:
    return corpus_table(
        (each for file in source_files(name, fetcher()) for each in read_source(name, file, None, None)), name
    )


def plot(results: pl.DataFrame) -> None:
    speed = alt.X(
        "speed", title="speed on one thread, as a multiple of rjieba's", scale=alt.Scale(type="log", domain=[0.02, 30])
    )
    accuracy = alt.Y("weibo-test", title="word F on the Weibo test split", scale=alt.Scale(domain=[78, 96]))
    colour = alt.when(alt.expr.indexof(alt.datum.segmenter, "microseg") == 0).then(alt.value("#c2410c"))
    base = alt.Chart(results, width=560, height=280).encode(
        speed, accuracy, color=colour.otherwise(alt.value("#475569"))
    )
    is_left = "datum.segmenter == 'microseg cut'"  # its neighbour's label takes the room on the right
    side = {"align": alt.expr(f"{is_left} ? 'right' : 'left'"), "dx": alt.expr(f"{is_left} ? -9 : 9")}
    chart = base.mark_circle(size=110, opacity=1) + base.mark_text(fontSize=12, **side).encode(text="segmenter")
    chart.configure_axis(gridColor="#eef0f3", tickCount=5).save(PLOT)


def main() -> None:
    cutters = {"microseg cut": microseg.cut}
    for name in PEERS:
        try:
            cutters[name] = load_peer(name)
        except microseg.MicrosegError as error:
            print(f"left out: {error}", file=sys.stderr)
    posts, sets = comments()[:POSTS], {name: gold(name) for name in SETS}
    runs = {name: each(cut, posts) for name, cut in cutters.items()}
    runs["microseg column"] = partial(microseg.cut_column, pa.array(posts), threads=1)
    seconds = dict(zip(runs, fastest(*runs.values(), repeats=3), strict=True))
    rows = []
    for name in runs:
        cut = cutters.get(name, microseg.cut)
        words = {
            key: corpus_table(([(w, None) for w in cut(text)] for text in table["text"]), name)
            for key, table in sets.items()
        }
        scores = {key: score(sets[key], words[key])["f"] for key in SETS}
        rows.append({"segmenter": name, **scores, "speed": round(seconds["rjieba"] / seconds[name], 2)})
    results = pl.DataFrame(rows)
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True, tbl_width_chars=200
    ):
        print(results)
    if "--plot" in sys.argv:
        plot(results)


if __name__ == "__main__":
    main()
