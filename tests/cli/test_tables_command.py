import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest
from evaluate.toy_run import ToyRun
from typer.testing import CliRunner

from microseg.cli.main import app
from microseg.errors import MicrosegError
from microseg.evaluate.report.export import Results

END = "<!-- /results -->\n"


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    run = ToyRun(tmp_path_factory.mktemp("run"))
    sets = {"validation": run.source("validation")}
    run.model("joint", 0.0, sets)
    run.model("jieba", 1.0, sets, kind="peer")
    run.record("toy")
    return run.store.root


def tables(storage, *arguments):
    arguments = ["tables", *map(str, arguments), "--storage", str(storage)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def rewrite(storage, page):
    script = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "update_results.py")
    script["rewrite_page"](page, [Results.find("toy", storage)])


def test_an_export_has_the_runs_tables_and_no_sentence(storage, tmp_path):
    tables(storage, "toy", "--export", tmp_path)
    printed = tables(storage, "run00")
    assert "| joint | no Weibo labels | jieba | no Weibo labels | +100.00 |" in printed
    assert (
        tables(tmp_path / "none", tmp_path / "toy") == tables(storage, tmp_path / "toy" / "scores.parquet") == printed
    )
    assert all(pl.read_parquet(file).write_csv().isascii() for file in (tmp_path / "toy").iterdir())
    curves = Results.find(str(tmp_path / "toy"), storage).curves
    assert curves["joint-seed0"].select("pass", "f", "kept").rows() == [(1, 90, True), (2, 89, False)]


def test_only_the_named_regions_are_rewritten(storage, tmp_path):
    others = f"<!-- results: other/main -->\ntheirs\n{END}The end.\n"
    page = tmp_path / "results.md"
    page.write_text(f"# Top\n<!-- results: toy/scores -->\nstale\n{END}<!-- results: toy/scores.svg -->\n{END}{others}")
    rewrite(storage, page)
    text = page.read_text("utf-8")
    assert text.startswith("# Top\n<!-- results: toy/scores -->\n\n| Model | Labels | validation |\n")
    assert text.endswith(f"(plots/toy-scores.svg)\n\n{END}{others}")
    assert "stale" not in text
    assert ">100.00<" in (tmp_path / "plots" / "toy-scores.svg").read_text("utf-8")
    rewrite(storage, page)
    assert page.read_text("utf-8") == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"\n<!-- results: toy/rho -->\n{END}", r'page\.md:2: toy has no "rho"; choose from: scores, main'),
        (f"<!-- results: toy/main -->\n<!-- results: toy/scores -->\n{END}", r"page\.md:1: this region never ends"),
        ("Nothing.\n", "no region names these results"),
    ],
)
def test_a_faulty_page_is_left_as_it_was(storage, tmp_path, text, message):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(MicrosegError, match=message):
        rewrite(storage, tmp_path / "page.md")
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


def test_faulty_sources_are_named(storage, tmp_path):
    with pytest.raises(MicrosegError, match='"paper" is no scored run'):
        tables(storage, "paper")
    (tmp_path / "scores.parquet").write_text("text")
    with pytest.raises(MicrosegError, match="not a Parquet file"):
        tables(storage, tmp_path)
    pl.DataFrame({"f": [1.0]}).write_parquet(tmp_path / "scores.parquet")
    with pytest.raises(MicrosegError, match='no column "set"'):
        tables(storage, tmp_path)
    shutil.copytree(storage / "runs", tmp_path / "runs")
    with pytest.raises(MicrosegError, match="some of its artifacts are gone"):
        tables(tmp_path, "toy")
