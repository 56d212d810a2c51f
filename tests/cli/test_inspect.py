import re
import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest
from evaluate.toy_run import HOSTILE, SECRET, ToyRun
from typer.testing import CliRunner

from microseg.cli.display import INFORMAL_STYLE, sentence
from microseg.cli.main import app
from microseg.errors import MicrosegError

PAGE = Path(__file__).parents[2] / "docs" / "storage.md"


@pytest.fixture
def run(tmp_path):
    return ToyRun(tmp_path)


def inspect(run, *arguments):
    """The output, with runs of spaces as one."""
    arguments = ["inspect", *map(str, arguments), "--storage", str(run.store.root)]
    return re.sub(" +", " ", CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def test_artifacts_and_runs_are_listed(run):
    assert "No artifacts" in inspect(run)
    assert not run.store.root.exists()
    corpus = run.corpus(run.dictionary("虾米 什么"))
    run.record()
    assert re.search(rf"{corpus.name} corpus .* 12 corpus", inspect(run))
    assert "run00 run toy 3 0" in inspect(run)


def test_a_corpus_shows_its_schema_counts_rate_samples_and_source_files(run):
    corpus = run.corpus(run.dictionary("虾米 什么"))
    run.file("team.tsv", ["神马 什么"])
    shown = inspect(run, "corpus")
    assert shown == inspect(run, corpus.name[:10]) == inspect(run, corpus)
    assert "words List(String)" in shown
    assert "12 sentences, 48 words, 12 of them informal" in shown
    assert "Actual substitution rate: 1.0000" in shown
    assert "我 没有 说 虾米|什么" in shown
    assert f"{HOSTILE} 木有|没有" in shown
    assert "news.txt (unchanged)" in shown
    assert "team.tsv (changed since)" in shown


def test_informal_words_are_highlighted_and_control_codes_are_not_passed_on():
    text = sentence(["\x1b[2J", "神马"], [None, "什么"])
    assert text.plain == r"\x1b[2J 神马|什么"
    assert [(text.plain[span.start : span.end], span.style) for span in text.spans] == [("神马|什么", INFORMAL_STYLE)]


def test_lineage_survives_a_move_and_tells_of_a_missing_input(run):
    dictionary = run.dictionary("虾米 什么")
    run.corpus(dictionary)
    moved = ToyRun(run.root / "elsewhere")
    shutil.move(run.store.root, moved.store.root)
    assert "team.tsv (unchanged)" in inspect(moved, "corpus")
    shutil.rmtree(moved.store.artifacts / dictionary.name)
    assert "pairs.parquet (gone)" in inspect(moved, "corpus")
    assert "rate: unknown" in inspect(moved, "corpus")


def test_a_rerun_is_traced_to_the_file_or_setting_behind_it(run):
    run.corpus(run.dictionary("虾米 什么"))
    run.corpus(run.dictionary("神马 什么"), rho=0.5)
    assert inspect(run, "corpus").partition("Why it ran again")[2].splitlines()[1:] == [
        "corpus: the setting rho went from 1.0 to 0.5",
        "corpus: the input clean changed",
        f"clean: the input {run.root / 'team.tsv'} changed",
    ]


def test_two_dictionaries_are_compared(run):
    shown = inspect(
        run, run.dictionary("虾米 什么", "木有 没有").name, run.dictionary("木有 没有", "[b] 乙", "甲甲 甲").name
    )
    assert re.search(r"1 pairs are in both.*2 added.*\[b\] 乙.*甲甲 甲.*1 removed.*虾米 什么", shown, re.DOTALL)


def test_two_models_are_compared_and_no_test_sentence_is_shown(run):
    sets = {"weibo-test": run.source("weibo-test", [f"{SECRET}|{SECRET} 句子"]), "mine": run.source("mine", ["好 吧"])}
    run.model("good", 0.0, sets)
    run.model("bad", 1.0, sets, kind="crf")
    run.dictionary(f"{SECRET} 秘密", name="published.txt")
    shown = inspect(run, "train-good-seed0", "train-bad-seed0")
    assert "weibo-test 1 1 -100.00" in shown
    assert re.search(r"gold 好 吧\s+good \(no Weibo labels\) 好 吧\s+bad \(no Weibo labels\) 好吧", shown)
    assert SECRET not in shown + "".join(inspect(run, folder, "--rows", 99) for folder in run.artifacts)


def test_unknown_ambiguous_and_damaged_artifacts_are_refused(run):
    source = run.source("a")
    run.source("b")
    with pytest.raises(MicrosegError, match='no artifact "corpus"'):
        inspect(run, "corpus")
    with pytest.raises(MicrosegError, match="give more of the name"):
        inspect(run, "source")
    source.write_bytes(b"PAR1")
    with pytest.raises(MicrosegError, match="differ from its manifest"):
        inspect(run, "source-a")


def queries(language, comment):
    block = re.search(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
    return [line for line in block.splitlines() if not line.startswith(comment)]


def test_the_documented_queries_give_what_they_say(run, monkeypatch):
    run.corpus(run.dictionary("神马 什么", "好 好"))
    sets = {"validation": run.source("validation", ["好 吧", "嗯"])}
    run.model("good", 0.0, sets)
    run.model("bad", 1.0, sets, kind="peer")
    monkeypatch.chdir(run.root)
    assert [sorted(pl.DataFrame(eval(query)).rows()) for query in queries("python", "#")] == [
        [("bad", "validation", 40.0), ("good", "validation", 100.0)],
        [("什么",)],
        [("identical", 1)],
        [(1.0, 12)],
    ]
    *answers, slowest = (duckdb.connect().sql(query).fetchall() for query in queries("sql", "--"))
    assert answers == [[("validation", "good", 100.0)], [("好吧",)], [("什么", 8), ("没有", 4)]]
    assert {stage for stage, _ in slowest} == {step.name for step in run.built}
