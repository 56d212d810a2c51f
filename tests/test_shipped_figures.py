"""The shipped weights give the figures that docs/results.md publishes."""

import re
from pathlib import Path

import polars as pl
import pytest

from microseg import Segmenter
from microseg.corpus.load import read_source
from microseg.corpus.marked import marks_file, read_marks, with_text
from microseg.corpus.schema import corpus_table
from microseg.corpus.sources import source_files
from microseg.evaluate.metrics import score
from microseg.evaluate.slang import slang_scores
from microseg.evaluate.stage import predict
from microseg.runtime.card import SHIPPED

ROOT = Path(__file__).parents[1]
ROWS = {
    "rewrite_precision": "rewrites by `normalize` that are right",
    "flag_precision": "flags that are right",
    "found": "informal words found",
    "in_dictionary": "informal words that the dictionary has",
}


def files(data, source):
    return [data / file for file in source_files(source, data)]


@pytest.mark.parametrize("name", ["weibo-test", "validation"])
def test_words_and_detection(data, name):
    gold = corpus_table((each for file in files(data, name) for each in read_source(name, file, None, None)), name)
    ours = score(gold, predict(Segmenter.load(), gold["text"].to_list()))
    published = pl.read_parquet(ROOT / "benchmarks/results/best/scores.parquet").filter(model="fast", set=name)
    assert (ours["f"], ours["detection_f"]) == pytest.approx(published.select("f", "detection_f").row(0), abs=0.006)


def test_slang_in_real_posts(data):
    marks = read_marks(marks_file("real-test"))
    marks = with_text(marks, {source: files(data, source) for source in marks["source"].unique()})
    ours, page = slang_scores(Segmenter.load(), marks), (ROOT / "docs/results.md").read_text("utf-8")
    published = {key: float(re.search(rf"\| {row} \| ([\d.]+)%", page)[1]) for key, row in ROWS.items()}
    assert {key: ours[key] for key in ROWS} == pytest.approx(published, abs=0.051)


def test_the_model_is_under_20_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20_000_000
