"""Which of a plan's steps are cached, and why the others are not. Nothing is written."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from microseg.pipeline.plan import Plan
from microseg.pipeline.planned import files_of, located
from microseg.store.artifacts import Store, provenance
from microseg.store.lineage import Artifact, changes, predecessor
from microseg.store.manifests import is_whole
from microseg.store.steps import Step


class Forecast(NamedTuple):
    name: str
    cached: bool
    why: list[str]  # it is not


def forecast(plan: Plan) -> Iterator[Forecast]:
    """A step that waits for another may yet stay cached, if that one writes the same bytes as before."""
    folders: dict[str, Path] = {}
    if plan.workspace.offline or plan.workspace.data:  # then the sets that are missing now will be missing for the run
        plan = plan.supplied(large_files=False)
    for step in plan.steps:
        if waits := [parent.name for parent in plan.steps.parents(step) if parent.name not in folders]:
            why = [f"waits for {waits[0]}" + (f" and {len(waits) - 1} more" if waits[1:] else "")]
        elif missing := [path for path in files_of([step]) if not path.exists()]:
            why = [f"{missing[0]} has yet to be fetched"]
        else:
            ready = replace(step, arguments=located(step.arguments, folders))
            folder, why = _look_up(plan.workspace.store, ready)
            if not why:
                folders[step.name] = folder
        yield Forecast(step.name, not why, why)


def _look_up(store: Store, step: Step) -> tuple[Path, list[str]]:
    description = step.describe()
    folder = store.folder(step, description)
    if folder.exists():
        return folder, [] if is_whole(folder) else [f"{folder.name} is damaged"]
    planned = Artifact(folder, provenance(step, description))
    earlier = predecessor(planned)
    reasons = dict.fromkeys(changes(earlier, planned)) if earlier else {}
    return folder, [reason.removeprefix(f"{step.name}: ") for reason in reasons] or ["it has not been built"]
