"""Freeing what no kept run or model needs. Only artifacts/, work/ and runs/ are ever touched."""

import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from microseg.errors import MicrosegError
from microseg.runtime.registry import read_state
from microseg.store import registry
from microseg.store.artifacts import Store
from microseg.store.lineage import is_key, open_artifacts, size_of
from microseg.store.locks import waiting_for
from microseg.store.manifests import read_manifest, users_files
from microseg.store.runs import RECORD, REPORT, Run, read_runs, run_folder

PRUNING = "prune"
RUNNING = "running-"


class Unneeded(NamedTuple):
    path: Path
    size: int
    what: str


@contextmanager
def in_use(store: Store) -> Iterator[None]:
    """Held by a run. It reads cached artifacts without their locks, and before its record names them."""
    lock = store.lock(f"{RUNNING}{uuid.uuid4().hex}")
    with waiting_for(store.lock(PRUNING), "`microseg prune` to end"):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def unneeded(store: Store, *, keep: int, unfinished: bool = False) -> list[Unneeded]:
    """What the latest `keep` runs of each recipe and command, and the promoted model, were not made from.

    A killed run leaves checkpoints, and may leave artifacts that no record names. It resumes from them, so they go only
    with `unfinished`.
    """
    runs = read_runs(store.root)
    kept = _kept_runs(runs, keep)
    current = read_state(store.root).current
    roots = _artifacts_of(kept) | {each.artifact for each in registry.registrations(store.root) if each.id == current}
    folders = _keyed_folders(store.artifacts)
    if not unfinished:
        roots |= {folder.name for folder in folders} - _artifacts_of(runs)
    needed = _with_ancestors(store, roots)
    found = []
    for folder in folders:
        manifest = read_manifest(folder) or {"stage": "damaged artifact", "files": {}}
        if folder.name not in needed and not users_files(folder, manifest["files"]):
            found.append(Unneeded(folder, size_of(folder), manifest["stage"]))
    for folder in _keyed_folders(store.root / "work"):
        if unfinished or not any(folder.glob("*.checkpoint/*")):
            found.append(Unneeded(folder, size_of(folder), "unfinished stage"))
    kept_ids = {run.id for run in kept}
    for run in runs:
        if run.id not in kept_ids and (folder := run_folder(store.root, run)).parent == store.root / "runs":
            found.append(Unneeded(folder, size_of(folder), f"{run.command} of {run.recipe}"))
    return found


def prune(store: Store, shown: Sequence[Unneeded], *, keep: int, unfinished: bool = False) -> list[Unneeded]:
    """Delete those of `shown` that are still unneeded and that nobody has locked, and return them."""
    with store.lock(PRUNING):
        _require_idle(store)
        agreed = {item.path for item in shown}
        items = [item for item in unneeded(store, keep=keep, unfinished=unfinished) if item.path in agreed]
        return [item for item in items if _delete(store, item.path)]


def _require_idle(store: Store) -> None:
    for path in (store.root / "locks").glob(f"{RUNNING}*"):
        try:
            with store.lock(path.name).acquire(blocking=False):
                pass
        except Timeout:
            raise MicrosegError(f"{store.root}: a run is using this storage; prune when it has ended") from None
        path.unlink(missing_ok=True)  # a killed run's


def _delete(store: Store, folder: Path) -> bool:
    if folder.parent == store.root / "runs":
        for name in (REPORT, RECORD):
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # whatever else is there is somebody's own
            folder.rmdir()
        return True
    try:
        with store.lock(folder.name).acquire(blocking=False):
            shutil.rmtree(folder)
    except Timeout:
        return False
    return True


def _kept_runs(runs: Sequence[Run], keep: int) -> list[Run]:
    """A failed run does not count toward `keep`, so that a week of failures cannot push out the last good run."""
    later: Counter[tuple[str, str, bool]] = Counter()
    kept = []
    for run in reversed(runs):
        if later[run.recipe, run.command, False] < keep and later[run.recipe, run.command, bool(run.error)] < keep:
            kept.append(run)
        later[run.recipe, run.command, bool(run.error)] += 1
    return kept


def _artifacts_of(runs: Sequence[Run]) -> set[str]:
    return {stage.artifact for run in runs for stage in run.stages if stage.artifact}


def _with_ancestors(store: Store, names: set[str]) -> set[str]:
    found, waiting = set(names), names
    while waiting:
        artifacts = open_artifacts(store.artifacts / name for name in waiting)
        parents = (each.parent(argument) for each in artifacts for argument in each.manifest["paths"])
        waiting = {parent.name for parent in parents if parent} - found
        found |= waiting
    return found


def _keyed_folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("*") if is_key(path.name) and path.is_dir() and not path.is_symlink())
