"""What a retrain settles before it starts: whether it has its turn, and whether anything changed since the last one.

A retrain that ends well leaves a note of the stamps of all that it depended on. This module imports no heavy library.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from microseg.errors import MicrosegError
from microseg.runtime.records import read_record
from microseg.runtime.registry import STATE
from microseg.store.artifacts import Store
from microseg.store.records import write_record
from microseg.store.runs import Run
from microseg.store.stamps import Stamps, stamps, with_contents
from microseg.store.steps import digest

FORMAT = 1
LONGEST_SECONDS = 86_400  # then search replies may have expired, or a missing data set may have come within reach


@contextmanager
def retraining_turn(store: Store, *, wait: bool, say: Callable[[str], None]) -> Iterator[bool]:
    """One retrain at a time on a storage. Yields False where another is under way and we are not to wait."""
    lock = store.lock("retrain")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Another retrain is under way; " + ("waiting for it to end" if wait else "this one is dropped"))
        if wait:
            lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def code_files() -> list[Path]:
    """microseg's own source, and the folders that change when a library is installed or upgraded."""
    libraries = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    return [*Path(__file__).parents[1].rglob("*.py"), *libraries]


def note_retrain(storage: Path, request: list[str], inputs: Stamps, run: Run, outcome: str) -> None:
    """`request` is all that the retrain was asked: its recipe and workspace. `inputs` are its plan's stamps."""
    results = [storage / "models" / name for name in (STATE, *run.registered)]
    results += [storage / "artifacts" / stage.artifact for stage in run.stages]
    note = {"ended": time.time(), "stamps": stamps(with_contents(results)) | inputs, "outcome": outcome}
    write_record(_note(storage, request), FORMAT, note)


def unchanged_outcome(storage: Path, request: list[str]) -> str | None:
    """What the last retrain of this request ended in, if nothing that it depended on has been written to since."""
    try:
        note: dict[str, Any] = read_record(_note(storage, request), FORMAT, dict)
    except (OSError, MicrosegError):
        return None
    is_fresh = 0 <= time.time() - note["ended"] < LONGEST_SECONDS
    return str(note["outcome"]) if is_fresh and stamps(map(Path, note["stamps"])) == note["stamps"] else None


def _note(storage: Path, request: list[str]) -> Path:
    return storage / "retrained" / f"{digest(request)[:16]}.json"
