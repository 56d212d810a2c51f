"""One run of a recipe: checked first, then carried out and recorded."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import polars as pl

from microseg.errors import MicrosegError
from microseg.pipeline.cutting import CuttingSteps
from microseg.pipeline.models import Trained
from microseg.pipeline.must_hold import read_cases
from microseg.pipeline.recipe import Recipe
from microseg.pipeline.recipe_file import Table, read_recipe
from microseg.pipeline.report import TEMPLATES, report
from microseg.pipeline.runner import Runner
from microseg.pipeline.summary import notes
from microseg.pipeline.workspace import Workspace
from microseg.store import registry
from microseg.store.prune import in_use
from microseg.store.runs import REPORT, Run, Stage, run_folder, write_run


@dataclass(frozen=True)
class Plan:
    """A recipe whose inputs have been checked."""

    command: str
    recipe: Recipe
    workspace: Workspace
    unscored: dict[str, str]  # Weibo sets that cannot be had, each with why

    def of(self, models: Iterable[str] | None) -> Self:
        for name in models or ():
            if name not in self.recipe.models:
                raise MicrosegError(f'models: no model "{name}" in the recipe; it has: {", ".join(self.recipe.models)}')
        return self


def make_plan(command: str, name: str | None, workspace: Workspace, changes: Table | None = None) -> Plan:
    """Refuse bad input before anything is stored."""
    if workspace.storage.exists() and not workspace.storage.is_dir():
        raise MicrosegError(f"{workspace.storage}: storage must be a folder; name another with --storage")
    recipe = read_recipe(name, workspace.root, changes)
    if command == "retrain":
        recipe.gated_model()
        if workspace.must_hold:
            read_cases(workspace.must_hold)
    steps = CuttingSteps(recipe, workspace, Runner(workspace.store.build))
    return Plan(command, recipe, workspace, steps.check(gating=command == "retrain"))


@dataclass(frozen=True)
class Job(CuttingSteps):
    run: Run
    unscored: dict[str, str]
    say: Callable[[str], None]

    def score(self, models: Sequence[Trained]) -> None:
        folders = [*self.evaluate(models, self.unscored), *self.evaluate_peers(self.unscored)]
        self.run.scores = [
            row for folder in folders for row in pl.read_parquet(folder / "scores.parquet", glob=False).to_dicts()
        ]
        wanted = [name for model in models for name in self.recipe.models[model.name].sets or ()]
        wanted += self.recipe.evaluate.sets
        self.run.unscored = {name: why for name, why in self.unscored.items() if name in wanted}

    def register(self, models: Sequence[Trained]) -> list[str]:
        storage, run = self.workspace.storage, self.run
        ids = [registry.register(storage, name, folder, recipe=run.recipe, run=run.id) for name, _, folder in models]
        run.registered = list(dict.fromkeys([*run.registered, *ids]))
        return ids

    def report(self) -> None:
        """Built like any artifact, so that an unchanged run shares the last one's file."""
        built = sorted(self.runner.built, key=lambda step: step.name)
        folder = self.runner.stage("report", report)(
            title=f"microseg: {self.recipe.name}",
            artifacts=list(dict.fromkeys(step.path for step in built)),
            notes=notes(self.run),
            templates=TEMPLATES,
        )
        target = run_folder(self.workspace.storage, self.run) / REPORT
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(folder / REPORT)
        except OSError:  # a file system without links
            shutil.copyfile(folder / REPORT, target)


@contextmanager
def recorded(plan: Plan, runner: Runner, say: Callable[[str], None]) -> Iterator[Job]:
    """Yield the plan's job, and write its record however it ends."""
    run, started = Run(plan.recipe.name, plan.command), time.monotonic()

    def write() -> None:
        run.stages = [Stage(step.name, step.cached, step.seconds, step.path.name) for step in runner.built]
        run.seconds = round(time.monotonic() - started, 3)
        write_run(plan.workspace.storage, run)

    with in_use(plan.workspace.store):
        try:
            yield Job(plan.recipe, plan.workspace, runner, run, plan.unscored, say)
        except BaseException as error:
            run.error = str(error) or type(error).__name__
            with suppress(OSError):  # on a full disk, the first error is the one to tell
                write()
            raise
        write()
