"""Set-up that happens once in a process, however many threads ask for it, and that a fork never copies half done."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import TypeVar

T = TypeVar("T")

SETUP_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # a child would inherit the lock without the thread that releases it
    os.register_at_fork(
        before=SETUP_LOCK.acquire, after_in_parent=SETUP_LOCK.release, after_in_child=SETUP_LOCK.release
    )


def once(function: Callable[[], T]) -> Callable[[], T]:
    """As `functools.cache`, which on its own lets racing threads each make a result, and keeps only one of them."""
    remembered = cache(function)

    @cache
    def locked() -> T:
        with SETUP_LOCK:
            return remembered()

    return locked
