"""The Dask cluster that a recipe's [dask] table asks for: the user's own, or one started on this machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from microseg.errors import MicrosegError

if TYPE_CHECKING:  # a Dask worker imports this module, and should load only the libraries that its steps need
    from microseg.pipeline.recipe import Dask

CONNECT_SECONDS = 20


@contextmanager
def cluster(settings: "Dask", say: Callable[[str], None]) -> Iterator[Any]:
    """Yield a task runner whose `submit` sends a task to the cluster."""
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
    with patient, DaskTaskRunner(**where, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        try:
            client = runner.client  # made on first use, which must not be in several threads at once
        except (OSError, ValueError) as error:
            raise MicrosegError(f"dask: no cluster at {settings.address or 'this machine'} ({error})") from None
        if not client.nthreads():
            say(f"Waiting for a Dask worker to join {settings.address}")
        try:
            yield runner
        except KilledWorker as error:
            raise MicrosegError(f"dask: workers kept dying on one step; give them more memory ({error})") from None
