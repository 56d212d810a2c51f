"""This process as a client of a Prefect server: connecting, running a flow, and seeing its records arrive."""

import gc
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from uuid import UUID

from microseg.errors import MicrosegError
from microseg.flows.server.address import Address
from microseg.flows.server.liveness import alive
from microseg.flows.server.local import LOG, Server
from microseg.flows.server.private import private_folder
from microseg.flows.server.settings import use_our_server, use_their_server

if TYPE_CHECKING:
    from prefect import Flow, State

RECORDING_SECONDS = 10


@contextmanager
def connected(server: Server | Address | str, folder: Path) -> Iterator[Path | None]:
    """Point Prefect at a server, import it, and word the server's faults for the user.

    Args:
        server: one that is starting, a running `microseg serve`, or the URL of the user's own.
        folder: where a server of ours keeps its database.

    Yields:
        That folder, made private. None for the user's own server.
    """
    if isinstance(server, str):
        url, home = server, None
        way_out = "check PREFECT_API_URL, and PREFECT_API_KEY or PREFECT_API_AUTH_STRING"
        use_their_server(url)
    else:
        address = server.address if isinstance(server, Server) else server
        url, home = address.url, private_folder(folder, create=True)
        way_out = f"see {home / LOG}, and check that the disk has room"
        use_our_server(address, home)

    if home and isinstance(server, Server):
        server.open(home)
        _import_flows()  # while the server starts
        server.wait(home)
    else:
        _import_flows()

    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            if failure := client.api_healthcheck():
                raise failure
        yield home
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:
        fault = error.__cause__ if isinstance(error, RuntimeError) else error  # Prefect wraps some
        if not isinstance(fault, httpx.HTTPError | httpx.InvalidURL):
            raise
        cause = str(fault).partition("\n")[0] or type(fault).__name__
        raise MicrosegError(f"Prefect's server at {url} failed ({cause}); {way_out}") from None
    finally:
        _send_records()


def run_flow(flow: "Flow[..., Any]", name: str, parameters: dict[str, Any], home: Path | None) -> "State[Any]":
    """Run a flow in this process, so that the server in `home` can tell if it is killed. Returns its final state."""
    from prefect import flow_engine, get_client

    with ExitStack() as stack:
        context = stack.enter_context(alive(home)) if home else None
        with get_client(sync_client=True) as client:
            flow_run = client.create_flow_run(flow, name, parameters, context)
        named = flow.with_options(flow_run_name=lambda: name)  # a string would be read as a template
        return cast("State[Any]", flow_engine.run_flow(named, flow_run, parameters, return_type="state"))


def await_records(flow_run: UUID | None, tasks: int) -> None:
    """A server records tasks some time after they end, and forgets what is still waiting when it stops."""
    from prefect import get_client

    _send_records()
    ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    query = {"flow_runs": {"id": {"any_": [str(flow_run)]}}, "task_runs": ended}
    deadline, before = time.monotonic() + RECORDING_SECONDS, None
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            count = client.request("POST", "/task_runs/count", json=query).json()
            if count >= tasks and (tasks or count == before):  # a failed run does not say how many it had
                return
            before = count
            time.sleep(0.2)


def _import_flows() -> None:
    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    try:
        import prefect.main  # noqa: F401  (reads the settings)
    except (ValidationError, SettingsError, UnicodeDecodeError) as error:
        cause = " ".join(line.partition(" [type=")[0].strip() for line in str(error).splitlines()[:3])
        raise MicrosegError(
            f"Prefect cannot read its settings ({cause}); check .env, prefect.toml and the PREFECT_ variables"
        ) from None
    import microseg.flows.pipelines  # noqa: F401

    gc.freeze()  # or the exit spends half a second searching the imported libraries for garbage


def _send_records() -> None:
    """Prefect would send them at exit, and retry for a minute against a server that has stopped."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=RECORDING_SECONDS)
