"""A list of steps in which one step's input is another's output, and the walks over it.

Until it is built, a step's folder goes by the path `<planned>/NAME`. So an input is always a Path: of a file that is
there already, or of one that an earlier step of the list will write.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from pydantic import BaseModel

from microseg.store.steps import Step

P = ParamSpec("P")

PLANNED = Path("<planned>")


class StepList(list[Step]):
    """Each step comes after those that it reads from, and has a name of its own."""

    def add(
        self, name: str, stage: Callable[Concatenate[Path, P], None], modules: Sequence[str] = ()
    ) -> Callable[P, Path]:
        """`add(name, stage)(**arguments)` lists that call of the stage, once, and returns its planned folder."""

        def call(*_: Any, **arguments: Any) -> Path:
            step, copies = Step(name, stage, arguments, tuple(modules)), 1
            while (namesake := self.named(step.name)) and namesake != step:
                copies += 1
                step = replace(step, name=f"{name}-{copies}")
            if not namesake:
                self.append(step)
            return PLANNED / step.name

        return call

    def named(self, name: str) -> Step | None:
        return next((step for step in self if step.name == name), None)

    def maker(self, path: Path) -> Step | None:
        """The step that will write this input. None for a file that is no step's output."""
        return self.named(path.parts[1]) if is_planned(path) else None

    def parents(self, step: Step) -> list[Step]:
        makers = {maker.name: maker for path in step.inputs.values() if (maker := self.maker(path))}
        return list(makers.values())

    def lineage(self, *last: Step) -> list[Step]:
        """These steps, and all that they are made from."""
        wanted = {step.name for step in last} | {parent.name for step in last for parent in self.parents(step)}
        found = []
        for step in reversed(self):
            if step.name in wanted:
                found.append(step)
                wanted.update(parent.name for parent in self.parents(step))
        return found[::-1]


def is_planned(path: Path) -> bool:
    return path.is_relative_to(PLANNED)


def files_of(steps: Sequence[Step]) -> list[Path]:
    """The inputs that no step writes."""
    return list(dict.fromkeys(path for step in steps for path in step.inputs.values() if not is_planned(path)))


def located(value: Any, folders: Mapping[str, Path]) -> Any:
    """Arguments with each planned path, at any depth, moved into the folder where its step was built."""
    if isinstance(value, Path) and is_planned(value):
        return folders[value.parts[1]].joinpath(*value.parts[2:])
    if isinstance(value, BaseModel):
        return value.model_copy(update=located(dict(value), folders))
    if isinstance(value, dict):
        return {key: located(item, folders) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(located(item, folders) for item in value)
    return value
