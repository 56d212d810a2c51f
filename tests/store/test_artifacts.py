import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import polars as pl
import pytest
from workspaces import until

from microseg.errors import MicrosegError
from microseg.store import code, locks
from microseg.store.artifacts import Store
from microseg.store.checkpoints import checkpoint_folder
from microseg.store.manifests import is_whole
from microseg.store.steps import Step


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


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Edit a module of a package of stages. Returns the package's step, as a new process would see it."""
    package = tmp_path / f"stages_{tmp_path.name}"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "stage.py").write_text(f"import polars\ndef stage(out):\n    from {package.name} import near\n")
    (package / "near.py").write_text(f"from {package.name}.far import LIMIT\n")
    (package / "far.py").write_text("LIMIT = 1\n")
    monkeypatch.syspath_prepend(tmp_path)

    def edit(name, source, restart=True):
        (package / name).write_text(source)
        if restart:
            monkeypatch.setattr(code, "_sources_at_start", {})
            monkeypatch.setattr(code, "_imported_unedited", set())
        return Step("stage", importlib.import_module(f"{package.name}.stage").stage, {})

    return edit


def test_the_key_follows_imported_code_but_not_comments_or_docstrings(store, edit):
    store.build(edit("unrelated.py", "LIMIT = 1\n"))
    assert store.build(edit("unrelated.py", "LIMIT = 2\n")).cached
    assert store.build(edit("far.py", '"""What."""\n# why\nLIMIT   = 1\n')).cached
    assert not store.build(edit("far.py", "LIMIT = 2\n")).cached


def test_the_key_follows_the_versions_of_libraries(store, edit, monkeypatch):
    step = edit("unrelated.py", "")
    assert json.loads((store.build(step).path / "manifest.json").read_text())["libraries"]["polars"] == pl.__version__
    monkeypatch.setattr(code, "_version", lambda _: "99")
    assert not store.build(step).cached


def test_code_edited_during_a_run_is_never_cached_under_the_new_key(store, edit):
    step = edit("unrelated.py", "")
    old = store.build(step).path
    shutil.rmtree(old)
    assert store.build(edit("far.py", "LIMIT = 2\n", restart=False)).path == old, "Python still runs the old text"
    assert not store.build(edit("far.py", "LIMIT = 2\n")).cached


def test_code_edited_before_it_was_imported_stops_the_run(store, edit):
    edit("unrelated.py", "").describe()
    with pytest.raises(MicrosegError, match=r"far\.py: this code changed while microseg was running"):
        store.build(edit("far.py", "LIMIT = 2\n", restart=False))


def test_a_users_file_in_an_artifact_is_kept_and_changes_no_key(store, file):
    def count(out, *, folder):
        (out / "count").touch()

    step = Step("shout", shout, {"file": file})
    folder = store.build(step).path
    store.build(Step("count", count, {"folder": folder}))
    (folder / "notes.txt").write_text("mine")
    assert store.build(step).cached and store.build(Step("count", count, {"folder": folder})).cached
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("edited", ["lines.parquet", "manifest.json"])
def test_rebuilding_an_artifact_rescues_what_microseg_did_not_write(store, file, edited):
    step = Step("shout", shout, {"file": file})
    folder = store.build(step).path
    for name in (edited, "notes.txt"):
        (folder / name).write_text("mine")
    assert lines(store.build(step)) == ["A", "B", "C"]
    rescued = {path.name: path.read_text() for path in store.root.glob("rescued/*/*")}
    assert rescued == dict.fromkeys({edited, "notes.txt"} - {"manifest.json"}, "mine")


@pytest.mark.parametrize("half", ["a", None])
def test_an_input_rewritten_with_the_same_bytes_while_it_was_read_is_read_again(store, file, half):
    saves = [half]

    def shout_during_a_save(out, *, file):
        if saves and saves.pop() is None:
            file.write_text("a b c")
            raise MicrosegError("the file ends too soon")
        if not (store.root / "saved").exists():
            file.write_text("a")
        shout(out, file=file)
        if file.read_text() == "a":
            file.write_text("a b c")
            (store.root / "saved").touch()

    assert lines(store.build(Step("shout", shout_during_a_save, {"file": file}))) == ["A", "B", "C"]


def test_a_wait_for_another_run_is_told(store, file, capsys, monkeypatch):
    monkeypatch.setattr(locks, "QUIET_SECONDS", 0)
    step, told = Step("shout", shout, {"file": file}), []
    with ThreadPoolExecutor(1) as pool, store.lock(store.folder(step, step.describe()).name):
        pool.submit(store.build, step)
        until(lambda: told.append(capsys.readouterr().err) or "".join(told).endswith("\n"), 0.01)
    assert "".join(told) == "Waiting for another run that is building shout\n"


def test_a_file_saved_during_its_stage_never_gives_a_stale_artifact(store, file):
    def shout_while_saved(out, *, file):
        shout(out, file=file)
        if file.read_text() != "new":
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
        "from microseg.store.artifacts import Store\n"
        "from microseg.store.checkpoints import checkpoint_folder\n"
        "from microseg.store.steps import Step\n"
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
