"""Accuracy and speed of the shipped model and its peers, in one run. With --plot, redraws docs/plots/peers.svg."""

import sys
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa
from matplotlib.figure import Figure
from samples import comments, gold
from speed import each, fastest

import microseg
from microseg.corpus.schema import corpus_table
from microseg.evaluate.metrics import score
from microseg.evaluate.peers import PEERS, load_peer
from microseg.evaluate.report.plots import COLOURS, styled, svg

SETS = ("weibo-test", "scoring", "gcdt-test", "ud-gsdsimp-test", "ud-hk")
PLOT = Path(__file__).parents[1] / "docs" / "plots" / "peers.svg"
POSTS = 20_000


@styled
def plot(results: pl.DataFrame) -> None:
    figure = Figure((7, 3.6))
    axes = figure.add_subplot(xscale="log", xlim=(0.02, 30), ylim=(78, 96), ylabel="word F on the Weibo test split")
    axes.set_xlabel("speed on one thread, as a multiple of rjieba's")
    axes.xaxis.set_major_formatter("{x:g}")
    for name, speed, f in results.select("segmenter", "speed", "weibo-test").rows():
        colour = COLOURS[name.startswith("microseg")]
        side, offset = ("right", -8) if name == "microseg cut" else ("left", 8)  # its neighbour's label is on the right
        axes.scatter(speed, f, color=colour)
        axes.annotate(name, (speed, f), (offset, 0), textcoords="offset points", ha=side, va="center", color=colour)
    PLOT.write_text(svg(figure), "utf-8")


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
