"""Fetching what a recipe's steps need from outside: pinned data sets, social sources, and pretrained weights."""

from collections.abc import Sequence
from pathlib import Path

from microseg.corpus.download import Fetcher, UnavailableError, pins
from microseg.corpus.social import fetch_social, social_file
from microseg.corpus.sources import HELD_OUT, SOCIAL
from microseg.errors import MicrosegError
from microseg.models.kinds import kind_named
from microseg.pipeline.model_steps import NOT_DOWNLOADED
from microseg.pipeline.workspace import Workspace
from microseg.store.steps import Step


def is_supplied(path: Path, workspace: Workspace) -> bool:
    """Whether this input is fetched, rather than the user's own."""
    return path == NOT_DOWNLOADED or _pin_name(path, workspace) is not None or path in _extracts(workspace)


def fetch_data_sets(steps: Sequence[Step], workspace: Workspace) -> dict[str, str]:
    """Returns the sets that cannot be had, each with why. Only Weibo's held-out splits may be missing.

    A dry run with a data folder calls this too. So social sources are only looked for here, and not downloaded.
    """
    if workspace.offline:
        _fetch_social_sources(steps, workspace)
    failures: dict[Path, UnavailableError] = {}  # the splits share one file, which is not waited for twice
    fetcher, unscored = _fetcher(workspace), {}
    for step in steps:
        for path in step.inputs.values():
            if (pin := _pin_name(path, workspace)) and path not in failures:
                try:
                    fetcher.fetch(pin)
                except UnavailableError as error:
                    failures[path] = error
            if path in failures:
                name = step.name.removeprefix("source-")
                if not (name.startswith("weibo-") and name in HELD_OUT):
                    raise failures[path]
                unscored[name] = str(failures[path])
    return unscored


def _fetcher(workspace: Workspace) -> Fetcher:
    return Fetcher(workspace.storage / "downloads", workspace.data, workspace.offline)


def _extracts(workspace: Workspace) -> dict[Path, str]:
    """The social sources, by where each is once it has been extracted."""
    return {_fetcher(workspace).downloads / social_file(name): name for name in SOCIAL}


def _fetch_social_sources(steps: Sequence[Step], workspace: Workspace) -> None:
    inputs = {path for step in steps for path in step.inputs.values()}
    for path, name in _extracts(workspace).items():
        if path in inputs:
            fetch_social(name, _fetcher(workspace))


def _pin_name(path: Path, workspace: Workspace) -> str | None:
    if (
        path.is_relative_to(workspace.data_sets)
        and (name := path.relative_to(workspace.data_sets).as_posix()) in pins()
    ):
        return name
    return None


def fetch_large_files(steps: Sequence[Step], workspace: Workspace) -> None:
    """Make the large downloads, which a dry run does without: social sources and pretrained weights."""
    _fetch_social_sources(steps, workspace)
    for step in steps:
        if NOT_DOWNLOADED in step.inputs.values():
            find = kind_named(step.arguments["data"].kind).pretrained
            if not (find and find(step.arguments["settings"], workspace.root, not workspace.offline)):
                raise MicrosegError(
                    f"{step.name}: its pretrained model is not here and downloads are off;"
                    " name a folder that holds it, or run once without --offline"
                )
