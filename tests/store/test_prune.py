import json
import subprocess
import sys

import pytest
from evaluate.toy_run import ToyRun
from typer.testing import CliRunner

from microseg.cli.main import app
from microseg.errors import MicrosegError
from microseg.runtime.card import write_card
from microseg.store import registry
from microseg.store.prune import in_use, prune, unneeded

KEY = "train-0123456789abcdef"


@pytest.fixture
def run(tmp_path):
    """Two runs, whose dictionaries and corpora differ and whose source is shared."""
    run = ToyRun(tmp_path)
    run.old = [dictionary := run.dictionary("虾米 什么"), run.corpus(dictionary)]
    run.record()
    run.new = [dictionary := run.dictionary("神马 什么"), run.corpus(dictionary)]
    run.record()
    return run


def command(run, *options):
    return CliRunner().invoke(app, ["prune", "--storage", str(run.store.root), *options], catch_exceptions=False).stdout


def contents(run):
    return {path for path in run.root.rglob("*") if path.is_file() and path.parent.name != "locks"}


def doomed(run, keep=1, **options):
    return {item.path.name for item in unneeded(run.store, keep=keep, **options)}


def plant(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


def test_it_shows_first_and_deletes_only_when_told(run):
    before, gone = contents(run), [*run.old, run.store.root / "runs" / "run00"]
    assert "Nothing to delete" in command(run)
    for options in ([], ["--dry-run", "--yes"]):
        shown = command(run, "--keep", "1", *options)
        assert all(path.name in shown for path in gone)
        assert contents(run) == before
    assert "Deleted 3 folders" in command(run, "--keep", "1", "--yes")
    assert contents(run) == {path for path in before if path.parent not in gone}
    run.corpus(run.dictionary("神马 什么"))
    assert all(step.cached for step in run.built)


def test_each_recipe_keeps_its_runs_and_failures_do_not_push_out_a_good_one(run):
    for _ in range(2):
        run.record(error="broken")
    run.record("other")
    assert doomed(run) == {"run00", "run02", *(path.name for path in run.old)}


def test_what_a_kept_run_was_made_from_stays(run):
    run.model("joint", 0, {}, corpus=run.old[1] / "corpus.parquet")
    run.record()
    assert doomed(run) == {"run00", "run01", *(path.name for path in run.new)}


def tiny_model(out, *, corpus):
    (out / "weights.json").write_text(json.dumps([1]))
    write_card(out, "fast", False, {})


def test_the_promoted_model_keeps_its_lineage(run):
    model = run.stage("train-fast", tiny_model, corpus=run.old[1] / "corpus.parquet")
    run.record()
    registry.promote(run.store.root, registry.register(run.store.root, "fast", model, recipe="toy", run="run02"))
    assert doomed(run, keep=0) == {"run00", "run01", "run02", *(path.name for path in run.new)}


def test_what_a_killed_run_resumes_from_goes_only_on_request(run):
    unrecorded = run.dictionary("木有 没有")
    plant(run.store.root / "work" / KEY / "out.checkpoint" / "state")
    plant(run.store.root / "work" / f"x{KEY}" / "out" / "half")
    assert doomed(run, keep=2) == {f"x{KEY}"}
    assert doomed(run, keep=2, unfinished=True) == {f"x{KEY}", KEY, unrecorded.name}


def test_nobodys_own_files_are_touched(run):
    names = ["downloads/a", "search/a", "models/a/b", "mine.txt", "artifacts/mine/a", "work/mine/a", "runs/run00/notes"]
    own = {*(plant(run.store.root / name) for name in names), plant(run.root / "outside" / "a")}
    own |= {plant(run.old[0] / "my-review.csv"), *run.old[0].iterdir(), run.root / "team.tsv", run.root / "news.txt"}
    own |= {plant(run.new[0] / "pairs.parquet"), *run.new[0].iterdir(), plant(run.store.artifacts / f"x{KEY}" / "a")}
    (run.store.artifacts / KEY).symlink_to(run.root / "outside")
    command(run, "--keep", "0", "--unfinished", "--yes")
    assert contents(run) == own


def test_what_came_into_use_since_it_was_shown_stays(run):
    shown = unneeded(run.store, keep=1)
    run.dictionary("虾米 什么")
    run.record()
    with run.store.lock(run.old[1].name):
        assert [item.path.name for item in prune(run.store, shown, keep=1)] == ["run00"]
    assert all(path.is_dir() for path in (*run.old, *run.new))


def test_a_live_run_stops_pruning_and_a_killed_one_does_not(run):
    with in_use(run.store), pytest.raises(MicrosegError, match="a run is using this storage"):
        command(run, "--keep", "1", "--yes")
    script = "import os, sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, run.store.root / "locks" / "running-killed"], check=True)
    assert "Deleted 3 folders" in command(run, "--keep", "1", "--yes")
    assert not list(run.store.root.glob("locks/running-*"))
