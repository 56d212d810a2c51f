"""Running each step of a run once, in turn or side by side."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from pathlib import Path
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

from microseg.store.artifacts import Built, Step

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

MAX_WAITING = 256  # steps of one `each` that are on a cluster at once


class Runner:
    """`build` turns a step into its artifact: `Store.build`, or a task that calls it here or on a cluster.

    With `parallel`, independent steps call `build` from several threads, which only wait for it.
    """

    def __init__(self, build: Callable[[Step], Built], *, parallel: bool = False) -> None:
        self._build = build
        self._parallel = parallel
        self._built: dict[str, Built] = {}
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    @property
    def built(self) -> list[Built]:
        """The steps so far, in the order that they ended."""
        return list(self._built.values())

    def stage(
        self, name: str, stage: Callable[Concatenate[Path, P], None], modules: tuple[str, ...] = ()
    ) -> Callable[P, Path]:
        """The stage as a cached function: it takes all but `out`, by keyword, and returns the artifact's folder."""

        def run(*_: Any, **arguments: Any) -> Path:
            step = Step(name, stage, arguments, modules)
            identity = repr(step)
            with self._locks[identity]:
                if identity not in self._built:
                    self._built[identity] = self._build(step)
            return self._built[identity].path

        return run

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        if not self._parallel:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(MAX_WAITING)
        try:
            futures = [pool.submit(copy_context().run, function, item) for item in items]
            for future in as_completed(futures):
                future.result()
            return [future.result() for future in futures]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # after an error or Ctrl-C, wait for no other step
