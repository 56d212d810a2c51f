"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

LOG_EVERY_SECONDS = 30


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on a terminal, or that logs a line now and then elsewhere."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(label), total=total)
        logged = time.monotonic()

        def advance(amount: float) -> None:
            nonlocal logged
            bar.advance(task, amount)
            if bar.disable and total and time.monotonic() - logged > LOG_EVERY_SECONDS:
                logged = time.monotonic()
                print(f"{label}: {bar.tasks[0].percentage:.0f}%", file=sys.stderr, flush=True)

        yield advance
