"""Stored artifacts as they are: finding one, what it was made from, and why it was made again."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from microseg.errors import MicrosegError
from microseg.store.artifacts import Store
from microseg.store.manifests import read_manifest
from microseg.store.steps import content_hash


@dataclass(frozen=True)
class Artifact:
    folder: Path
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def stage(self) -> str:
        return str(self.manifest["stage"])

    @property
    def size(self) -> int:
        return size_of(self.folder)

    def table(self, file: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / file, glob=False)

    def inputs(self) -> dict[str, Path]:
        """Each input's path, by argument. One that lay in an artifact is sought beside this one: storage may move."""
        paths = {}
        for argument, text in self.manifest["paths"].items():
            path = Path(text)
            home = _artifact_folder(path)
            paths[argument] = self.folder.parent / path.relative_to(home.parent) if home else path
        return paths

    def parent(self, argument: str) -> "Artifact | None":
        """The artifact that an input came from. None for a source file, or where the artifact is gone."""
        home = _artifact_folder(Path(self.manifest["paths"][argument]))
        return next(open_artifacts([self.folder.parent / home.name]), None) if home else None

    def input_state(self, argument: str) -> str:
        path = self.inputs()[argument]
        if not path.exists():
            return "gone"
        return "unchanged" if content_hash(path) == self.manifest["inputs"][argument] else "changed since"


def is_key(name: str) -> bool:
    """Whether the store could have given a folder this name."""
    return re.fullmatch(r".+-[0-9a-f]{16}", name) is not None


def size_of(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def open_artifacts(folders: Iterable[Path]) -> Iterator[Artifact]:
    """Those of the folders that are artifacts."""
    return (Artifact(folder, manifest) for folder in folders if (manifest := read_manifest(folder)))


def stored(store: Store) -> list[Artifact]:
    """Oldest first."""
    return sorted(open_artifacts(store.artifacts.glob("*")), key=lambda each: (each.manifest["created"], each.name))


def find(store: Store, name: str) -> Artifact:
    """By folder, by name, by stage (the newest), or by the start of one artifact's name."""
    if found := next(open_artifacts([Path(name), Path(name).parent] if Path(name).name != name else []), None):
        return found
    artifacts = stored(store)
    if exact := [each for each in artifacts if name in (each.name, each.stage)]:
        return exact[-1]
    begun = [each for each in artifacts if each.name.startswith(name)]
    if len(begun) > 1:
        raise MicrosegError(f'"{name}" could be {", ".join(each.name for each in begun[:5])}; give more of the name')
    if not begun:
        raise MicrosegError(f'no artifact "{name}" in {store.artifacts}; `microseg inspect` lists them')
    return begun[0]


def predecessor(artifact: Artifact) -> Artifact | None:
    """The same stage's latest earlier artifact."""
    same = [each for each in open_artifacts(artifact.folder.parent.glob("*")) if each.stage == artifact.stage]
    earlier = [each for each in same if each.manifest["created"] < artifact.manifest["created"]]
    return max(earlier, key=lambda each: each.manifest["created"], default=None)


def changes(old: Artifact, new: Artifact) -> Iterator[str]:
    """Why two artifacts have different keys. A changed input is followed back to the file or setting behind it."""
    before, after = old.manifest["settings"], new.manifest["settings"]
    for name in _differing(before, after):
        yield f"{new.stage}: the setting {name} went from {before.get(name)!r} to {after.get(name)!r}"
    if modules := _differing(old.manifest["code"], new.manifest["code"]):
        more = f" and {len(modules) - 3} more" if len(modules) > 3 else ""
        yield f"{new.stage}: the code of {', '.join(modules[:3])}{more} changed"
    before, after = old.manifest.get("libraries", {}), new.manifest.get("libraries", {})
    for name in _differing(before, after):
        if name in before and name in after:
            yield f"{new.stage}: {name} went from version {before[name]} to {after[name]}"
    yield from _input_changes(old, new)


def _input_changes(old: Artifact, new: Artifact) -> Iterator[str]:
    """Inputs are matched by what they are and not by position, which one more file in a list would shift."""
    before, after = _by_origin(old), _by_origin(new)
    for origin in {**before, **after}:
        if origin not in before or origin not in after:
            yield f"{new.stage}: the input {origin} was {'added' if origin in after else 'removed'}"
        elif old.manifest["inputs"][before[origin]] != new.manifest["inputs"][after[origin]]:
            was, now = old.parent(before[origin]), new.parent(after[origin])
            yield f"{new.stage}: the input {origin} changed"
            if was and now:
                yield from changes(was, now)


def _by_origin(artifact: Artifact) -> dict[str, str]:
    """Each input's argument, by the stage that made it or else by its path."""
    return {
        parent.stage if (parent := artifact.parent(argument)) else str(path): argument
        for argument, path in artifact.inputs().items()
    }


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _artifact_folder(path: Path) -> Path | None:
    homes = (folder for folder in (path, path.parent) if folder.parent.name == "artifacts" and is_key(folder.name))
    return next(homes, None)
