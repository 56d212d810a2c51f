"""From a command to a flow: check the input, find or start a server, and only then import Prefect."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.flows.server.address import STORAGE_NOTES, WORKSPACE_NOTES, claimed, configured_url, served_url
from microseg.flows.server.local import Server, own_server, use_server
from microseg.store.runs import Run

if TYPE_CHECKING:
    from microseg.pipeline.job import Plan

RECORDING_SECONDS = 10


def launch(command: str, recipe: str | None, storage: Path, data: Path | None, offline: bool) -> Run:
    """Run the flow `run` or `retrain` in this process."""
    theirs = configured_url(Path.cwd())
    url = theirs or served_url(storage / STORAGE_NOTES)
    with ExitStack() as stack:
        server = None if url else stack.enter_context(own_server(storage))
        planned = _plan(command, recipe, storage, data, offline)
        stack.enter_context(redirect_stdout(sys.stderr))
        stack.enter_context(_connected(server or str(url), None if theirs else storage / STORAGE_NOTES))

        from microseg.flows import pipelines
        from microseg.flows.session import PLANNED

        PLANNED.set(planned)
        name = f"{command}-{planned.recipe.name}"
        state = getattr(pipelines, command).with_options(flow_run_name=lambda: name)(recipe, return_state=True)
        if server:
            _await_records(state.state_details.flow_run_id, len(state.result().stages) if state.is_completed() else 0)
        run: Run = state.result()
        return run


def serve(recipe: str | None, port: int, cron: str, storage: Path, data: Path | None, offline: bool) -> None:
    root = Path.cwd()
    theirs = configured_url(root)
    with ExitStack() as stack:
        if served_url(root / WORKSPACE_NOTES) or served_url(storage / STORAGE_NOTES):
            raise MicrosegError("`microseg serve` is already running for this workspace or storage; stop it first")
        server = None if theirs else stack.enter_context(own_server(storage, port, lasting=True))
        planned = _plan("run", recipe, storage, data, offline)
        notes = stack.enter_context(claimed(root / WORKSPACE_NOTES, storage / STORAGE_NOTES))
        (root / WORKSPACE_NOTES / ".gitignore").write_text("*\n")
        url = stack.enter_context(_connected(server or str(theirs), None if theirs else storage / STORAGE_NOTES))

        from microseg.flows.deployments import serve_deployments
        from microseg.flows.server.served import SERVE_PID

        os.environ |= {
            SERVE_PID: str(os.getpid()),
            "MICROSEG_RECIPE": recipe or "",
            "MICROSEG_STORAGE": os.fspath(storage),
            "MICROSEG_DATA": os.fspath(data or ""),
            "MICROSEG_OFFLINE": str(offline),
        }

        def announce() -> None:
            for note in notes if server else ():
                with replacing(note) as partial:
                    partial.write_text(url, "utf-8")
            hint = "" if (root / "prefect.toml").is_file() else " (after `microseg init`)"
            print(
                f"Serving the recipe {planned.recipe.name}. Prefect's UI: {url.removesuffix('/api')}\n"
                f"Retraining {f'on the schedule {cron}' if cron else 'has no schedule'}.\n"
                f"Start a run from this folder{hint}: prefect deployment run build-corpus\n"
                "Ctrl-C stops.",
                flush=True,
            )

        serve_deployments(cron or None, announce)


def _plan(command: str, recipe: str | None, storage: Path, data: Path | None, offline: bool) -> "Plan":
    from microseg.pipeline.job import make_plan
    from microseg.pipeline.workspace import Workspace

    return make_plan(command, recipe, Workspace(Path.cwd(), storage.absolute(), data and data.absolute(), offline))


@contextmanager
def _connected(server: Server | str, home: Path | None) -> Iterator[str]:
    """Point Prefect at a server, and word its faults for the user."""
    url = server if isinstance(server, str) else server.url
    if isinstance(server, Server):
        server.open()
    use_server(url, home)

    import httpx
    from prefect import get_client

    import microseg.flows.pipelines  # noqa: F401  (while the server starts)

    if isinstance(server, Server):
        server.wait()
    try:
        with get_client(sync_client=True) as client:
            client.hello()
        yield url
    except httpx.HTTPError as error:
        way_out = f"see {home / 'server.log'}, and check that the disk has room" if home else "check PREFECT_API_URL"
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise MicrosegError(f"Prefect's server at {url} failed ({cause}); {way_out}") from None
    finally:
        _send_records()


def _send_records() -> None:
    """Prefect would send them at exit, and retry for a minute against a server that has stopped."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=RECORDING_SECONDS)


def _await_records(flow_run: UUID, tasks: int) -> None:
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
