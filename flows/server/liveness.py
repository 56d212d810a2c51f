"""A lock that a command holds while its flow runs, by which a server tells a live run from a killed one."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

KEY = "microseg-lock"


@contextmanager
def alive(home: Path) -> Iterator[dict[str, str]]:
    """Hold a new lock in the server's folder. Yields the context with which to create the flow run."""
    context = {KEY: uuid.uuid4().hex}
    lock = lock_of(home, context)
    try:
        with FileLock(lock):
            yield context
    finally:
        lock.unlink(missing_ok=True)


def lock_of(home: Path, context: Mapping[str, str]) -> Path:
    """The lock that a flow run's context names. Where it names none, this is one that nobody holds."""
    return home / "running" / f"{Path(context.get(KEY, '')).name}.lock"
