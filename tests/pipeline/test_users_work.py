"""What people edit in a storage folder is never lost, and a schedule with nothing to do does nothing."""

import csv
import subprocess
import sys

import pytest
from jobs import job_of

from microseg.pipeline.schedule import note_retrain, unchanged_outcome
from microseg.store.runs import UNFINISHED, read_runs

DOUBTFUL = {"dictionaries": {"default": {"clean": {"accept": 1}}}}


def clean(workspace, changes=DOUBTFUL):
    with job_of(workspace, changes) as job:
        job.build_all("clean")
    return job


def reviewed(path):
    return [row["informal"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]


def test_the_review_file_follows_the_dictionary_until_it_is_edited(workspace):
    review, prose = workspace.storage / "review" / "review.csv", workspace.root / "prose.txt"
    clean(workspace)
    assert reviewed(review) == ["童鞋"]
    prose.write_text("“稀饭”就是“喜欢”的谐音。\n", "utf-8")
    clean(workspace)
    assert reviewed(review) == ["稀饭"]

    edited = review.read_bytes().replace(b'""', b"accept")
    review.write_bytes(edited)
    clean(workspace)
    assert list(review.parent.glob("*.csv")) == [review]
    prose.write_text("“盆友”就是“朋友”的谐音。\n", "utf-8")
    clean(workspace)
    assert review.read_bytes() == edited
    assert [reviewed(path) for path in review.parent.glob("review-*.csv")] == [["盆友"]]


def test_a_run_that_dies_without_warning_leaves_its_record(workspace):
    script = (
        "import os, sys; from pathlib import Path; from jobs import job_of\n"
        "from microseg.pipeline.workspace import Workspace\n"
        "with job_of(Workspace(Path(sys.argv[1]), Path(sys.argv[2]))) as job:\n"
        "    job.score(['plain']); job.write_record(); os._exit(1)"
    )
    command = [sys.executable, "-c", script, workspace.root, workspace.storage]
    subprocess.run(command, cwd=__file__.rpartition("pipeline")[0])
    [run] = read_runs(workspace.storage)
    assert run.error == UNFINISHED and run.stages[-1].name == "evaluate-plain"


@pytest.mark.parametrize(
    "change",
    [
        "pairs.tsv",
        "recipe.toml",
        "dictionaries/new.tsv",
        "annotations/answers.jsonl",
        "texts/new.txt",
        "storage/models/current.json",
        "storage/artifacts/clean-*/pairs.parquet",
    ],
)
def test_a_retrain_is_unchanged_until_something_that_it_depends_on_is_written(workspace, change):
    (workspace.root / "texts").mkdir()
    (workspace.root / "prose.txt").rename(workspace.root / "texts" / "prose.txt")
    job = clean(workspace, {"dictionaries": {"default": {"mine": ["texts"]}}})
    note_retrain(workspace.storage, ["mine"], job.plan.stamps, job.run, "It passed.")
    (workspace.root / "unrelated.txt").touch()
    assert unchanged_outcome(workspace.storage, ["mine"]) == "It passed."
    assert unchanged_outcome(workspace.storage, ["another recipe"]) is None

    path = next(workspace.root.glob(change), workspace.root / change)
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n")
    assert unchanged_outcome(workspace.storage, ["mine"]) is None


def test_telling_that_nothing_changed_imports_no_heavy_library():
    script = "import sys, microseg.pipeline.schedule, microseg.pipeline.workspace; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"polars", "pyarrow", "numba", "torch"} & set(modules)
