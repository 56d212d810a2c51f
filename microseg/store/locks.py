"""Taking a file lock without waiting in silence."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, Timeout

QUIET_SECONDS = 1.0  # a shorter wait is not worth a message


@contextmanager
def waiting_for(lock: BaseFileLock, what: str) -> Iterator[None]:
    """Hold `lock`. If another process has it, say on standard error that we wait for `what`."""
    try:
        held = lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        print(f"Waiting for {what}", file=sys.stderr, flush=True)
        held = lock.acquire()
    with held:
        yield
