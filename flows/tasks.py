"""The one Prefect task, which builds any step, here or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from microseg.errors import MicrosegError
from microseg.pipeline.runner import Runner
from microseg.store.artifacts import Built, Step, Store

if TYPE_CHECKING:  # a Dask worker imports this module, and should load only the libraries that its steps need
    from microseg.pipeline.recipe import Dask

CONNECT_SECONDS = 20


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def stage(name: str, build: Callable[[], Built]) -> State[Any]:
    """The store alone knows what is cached: Prefect's own cache would miss a changed helper or a deleted file."""
    try:
        built = build()
    except MicrosegError as error:
        return Failed(message=str(error), data=error)
    return Completed(name="Cached" if built.cached else "Completed", message=str(built.path), data=built)


def say(line: str) -> None:
    """Tell both the terminal and Prefect's UI."""
    print(line, file=sys.stderr, flush=True)
    get_run_logger().info(line)


@contextmanager
def task_runner(store: Store, dask: "Dask | None") -> Iterator[Runner]:
    with ExitStack() as stack:
        cluster = stack.enter_context(_cluster(dask)) if dask else None

        def build(step: Step) -> Built:
            arguments: dict[str, Any] = {"name": step.name, "build": partial(store.build, step)}
            ended: Any = cluster.submit(stage, arguments) if cluster else stage(**arguments, return_state=True)
            built: Built = ended.result()
            if not built.cached:
                say(f"{built.name}: built in {built.seconds:.1f} s")
            return built

        yield Runner(build, parallel=cluster is not None)


@contextmanager
def _cluster(settings: "Dask") -> Iterator[Any]:
    import dask
    from distributed import KilledWorker
    from prefect_dask.task_runners import DaskTaskRunner

    local = {
        "n_workers": settings.workers,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "memory_limit": 0,
        "env": {"POLARS_MAX_THREADS": "1", "NUMBA_NUM_THREADS": "1"},  # Dask does the same for OpenMP
        "silence_logs": "CRITICAL",
    }
    where: dict[str, Any] = {"address": settings.address} if settings.address else {"cluster_kwargs": local}
    patient = dask.config.set({"distributed.scheduler.worker-ttl": None})  # a trainer may hold the GIL for minutes
    with patient, DaskTaskRunner(**where, client_kwargs={"timeout": CONNECT_SECONDS}) as cluster:
        try:
            client = cluster.client  # made on first use, which must not be in several threads at once
        except (OSError, ValueError) as error:
            raise MicrosegError(f"dask: no cluster at {settings.address or 'this machine'} ({error})") from None
        if not client.nthreads():
            say(f"Waiting for a Dask worker to join {settings.address}")
        try:
            yield cluster
        except KilledWorker as error:
            raise MicrosegError(f"dask: workers kept dying on one step; give them more memory ({error})") from None
