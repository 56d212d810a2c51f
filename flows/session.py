"""What surrounds every flow: its workspace, its checked recipe, its tasks and its record."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Thread

from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run
from pydantic import TypeAdapter

from microseg.errors import MicrosegError
from microseg.flows.tasks import say, task_runner
from microseg.pipeline.job import Job, Plan, make_plan, recorded
from microseg.pipeline.recipe_file import Table, packaged_recipes
from microseg.pipeline.summary import prefect_tables
from microseg.pipeline.workspace import Workspace

SERVE_PID = "MICROSEG_SERVE_PID"

# A command checks its recipe before there is a server. It is no parameter, so a deployment's caller cannot set it.
PLANNED: ContextVar[Plan | None] = ContextVar("planned", default=None)


def plan(command: str, recipe: str | None, changes: Table | None = None) -> Plan:
    """The command's plan, or else a deployment's."""
    if planned := PLANNED.get():
        return planned
    here = workspace()
    try:
        return make_plan(command, confined(recipe, here.root) or os.environ.get("MICROSEG_RECIPE"), here, changes)
    except MicrosegError as error:
        say(f"microseg: {error}")
        raise


def workspace() -> Workspace:
    """A deployment's workspace comes from the serving process, and never from a parameter."""
    if planned := PLANNED.get():
        return planned.workspace
    _follow_serve()
    root, data = Path.cwd(), os.environ.get("MICROSEG_DATA")
    return Workspace(
        root,
        root / (os.environ.get("MICROSEG_STORAGE") or "storage"),
        root / data if data else None,
        TypeAdapter(bool).validate_python(os.environ.get("MICROSEG_OFFLINE") or False),
    )


def confined(recipe: str | None, root: Path) -> str | None:
    """A deployment's caller may name only a packaged recipe, or a TOML file of the workspace."""
    if recipe and recipe not in packaged_recipes():
        path = Path(os.path.realpath(root / recipe.replace("\0", "")))
        if "\0" in recipe or path.suffix != ".toml" or not path.is_relative_to(root.resolve()):
            raise MicrosegError(
                f"recipe: {recipe!r} is no .toml file inside the workspace, nor one of: {', '.join(packaged_recipes())}"
            )
    return recipe


@contextmanager
def session(planned: Plan) -> Iterator[Job]:
    with task_runner(planned.workspace.store, planned.recipe.dask) as runner, recorded(planned, runner, say) as job:
        yield job
    for key, markdown in prefect_tables(job.run).items():
        create_markdown_artifact(markdown, key=key)


def is_scheduled() -> bool:
    return "auto-scheduled" in flow_run.get_tags()


@cache
def _follow_serve() -> None:
    """An orphan of a killed `microseg serve` has no server, and must not keep the next run from its locks."""

    def end_with(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if SERVE_PID in os.environ and os.name == "posix":
        Thread(target=end_with, args=[int(os.environ[SERVE_PID])], daemon=True).start()
