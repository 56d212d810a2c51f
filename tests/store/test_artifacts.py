import importlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import polars as pl
import pytest

from microseg.errors import MicrosegError
from microseg.store.artifacts import Step, Store, checkpoint_folder, is_whole


def shout(out, *, file, times=1):
    pl.DataFrame({"line": file.read_text().upper().split() * times}).write_parquet(out / "lines.parquet")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "storage")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "in.txt").write_text("a b c")
    return tmp_path / "in.txt"


def lines(built):
    return pl.read_parquet(built.path / "lines.parquet")["line"].to_list()


def test_the_manifest_describes_the_artifact(store, file):
    built = store.build(Step("shout-twice", shout, {"file": file, "times": 2}))
    manifest = json.loads((built.path / "manifest.json").read_text())
    assert (manifest["format"], manifest["stage"], manifest["settings"]) == (1, "shout-twice", {"times": 2})
    assert manifest["rows"] == {"lines.parquet": 6}
    assert manifest["paths"] == {"file": str(file)}
    assert built.path.name == f"shout-{manifest['key'][:16]}"


def test_an_input_counts_by_its_contents_alone(store, file, tmp_path):
    first = store.build(Step("shout", shout, {"file": file}))
    (tmp_path / "moved").mkdir()
    moved = file.rename(tmp_path / "moved" / file.name)
    os.utime(moved, (1, 1))
    again = store.build(Step("shout", shout, {"file": moved}))
    assert (first.cached, again.cached, again.path) == (False, True, first.path)

    moved.write_text("x y z")  # the same size, and then the same time
    os.utime(moved, (1, 1))
    assert lines(store.build(Step("shout", shout, {"file": moved}))) == ["X", "Y", "Z"]


@pytest.mark.parametrize("name", ["lines.parquet", "manifest.json"])
@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 20)], ids=["deleted", "truncated"])
def test_a_damaged_artifact_is_rebuilt(store, file, name, harm):
    step = Step("shout", shout, {"file": file})
    harm(store.build(step).path / name)
    rebuilt = store.build(step)
    assert (rebuilt.cached, lines(rebuilt)) == (False, ["A", "B", "C"])


def test_an_artifact_of_a_newer_format_is_refused_and_kept(store, file):
    step = Step("shout", shout, {"file": file})
    manifest = store.build(step).path / "manifest.json"
    manifest.write_text('{"format": 99}')
    with pytest.raises(MicrosegError, match="newer microseg"):
        store.build(step)
    assert manifest.read_text() == '{"format": 99}'


def test_the_key_follows_imported_code_but_not_comments(store, tmp_path, monkeypatch):
    package = tmp_path / "edited_stages"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "stage.py").write_text("def stage(out):\n    from edited_stages import near\n    (out / 'x').touch()\n")
    (package / "near.py").write_text("from edited_stages.far import LIMIT\n")
    (package / "far.py").write_text("LIMIT = 1\n")
    (package / "unrelated.py").write_text("LIMIT = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    step = Step("stage", importlib.import_module("edited_stages.stage").stage, {})
    store.build(step)

    def is_cached_after(name, source):
        (package / name).write_text(source)
        return store.build(step).cached

    assert is_cached_after("unrelated.py", "LIMIT = 2\n")
    assert is_cached_after("far.py", "# why\nLIMIT   = 1\n")
    assert not is_cached_after("far.py", "LIMIT = 2\n")


def test_a_file_saved_during_its_stage_never_gives_a_stale_artifact(store, file):
    def shout_while_saved(out, *, file):
        shout(out, file=file)
        file.write_text("new")

    assert lines(store.build(Step("shout", shout_while_saved, {"file": file}))) == ["NEW"]
    assert len(list(store.artifacts.iterdir())) == 1


def test_builders_of_one_step_compute_it_once(store, file):
    together = Barrier(4)

    def build(_):
        together.wait()
        return store.build(Step("shout", shout, {"file": file})).cached

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(build, range(4))) == [False, True, True, True]


def test_a_refused_input_leaves_nothing(store):
    def refuse(out):
        (out / "half").touch()
        (checkpoint_folder(out) / "state").touch()
        raise MicrosegError("no")

    with pytest.raises(MicrosegError):
        store.build(Step("refuse", refuse, {}))
    assert [path for path in store.root.rglob("*") if path.is_file() and path.parent.name != "locks"] == []


def test_a_killed_stage_leaves_no_artifact_or_lock_and_resumes(store, tmp_path):
    (tmp_path / "killed.py").write_text(
        "import os, sys\n"
        "from pathlib import Path\n"
        "from microseg.store.artifacts import Step, Store, checkpoint_folder\n"
        "def stage(out):\n"
        "    saved = checkpoint_folder(out) / 'saved'\n"
        "    if not saved.exists():\n"
        "        saved.touch(); (out / 'half').touch(); os.kill(os.getpid(), 9)\n"
        "    (out / 'whole').touch()\n"
        "Store(Path(sys.argv[1])).build(Step('stage', stage, {}))\n"
    )
    command = [sys.executable, "-c", "import killed", store.root]
    assert subprocess.run(command, cwd=tmp_path).returncode == -signal.SIGKILL
    assert not store.artifacts.exists()
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    [artifact] = store.artifacts.iterdir()
    assert is_whole(artifact)
    assert sorted(path.name for path in artifact.iterdir()) == ["manifest.json", "whole"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_is_named_and_leaves_no_artifact(store):
    def fill(out):
        with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
            pl.DataFrame({"n": range(9999)}).write_parquet(full)

    with pytest.raises(MicrosegError, match="the disk filled up during fill; free some space"):
        store.build(Step("fill", fill, {}))
    assert not store.artifacts.exists()
