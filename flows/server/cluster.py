"""The Dask cluster that a recipe's [dask] table asks for: the user's own, or one started on this machine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from microseg.errors import MicrosegError

if TYPE_CHECKING:  # a Dask worker imports this module, and should load only the libraries that its steps need
    from microseg.pipeline.recipe import Dask

CONNECT_SECONDS = 20
LOCAL_CONFIG = {
    "distributed.scheduler.worker-ttl": None,  # a trainer may hold the GIL for minutes
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.preload": [__name__],  # each calls dask_setup
    "distributed.worker.preload": [__name__],
}


@contextmanager
def cluster(settings: "Dask", say: Callable[[str], None]) -> Iterator[Any]:
    """Yield a task runner whose `submit` sends a task to the cluster."""
    from distributed import KilledWorker
    from prefect_dask.task_runners import DaskTaskRunner

    with ExitStack() as stack:
        where: dict[str, Any] = {"address": settings.address}
        if not settings.address:
            where = {"cluster_kwargs": stack.enter_context(_local_options(settings.workers))}
        runner = stack.enter_context(DaskTaskRunner(**where, client_kwargs={"timeout": CONNECT_SECONDS}))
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


@contextmanager
def _local_options(workers: int | None) -> Iterator[dict[str, Any]]:
    """Options for a cluster that only this run can use. Its scheduler and workers run whatever code they are sent."""
    import dask

    # Workers import from their scratch folder, which by default is inside one that all accounts share.
    with (
        TemporaryDirectory(prefix="microseg-", ignore_cleanup_errors=True) as scratch,
        dask.config.set(LOCAL_CONFIG | {"temporary-directory": scratch}),
    ):
        yield {
            "n_workers": workers,
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "security": True,  # TLS, with a key made for this cluster that both ends must hold
            "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            "memory_limit": 0,
            "env": {"POLARS_MAX_THREADS": "1", "NUMBA_NUM_THREADS": "1"},  # Dask does the same for OpenMP
            "silence_logs": "CRITICAL",
        }


def dask_setup(node: Any) -> None:
    """Close the HTTP port that a scheduler or a worker opens even with no dashboard. TLS does not cover it."""
    node.http_server.stop()
