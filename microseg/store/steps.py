"""A step: one call of a stage, with all that decides its result. The hash of that is its artifact's key."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from microseg.runtime.checksums import file_hash, folder_hashes
from microseg.store.code import code_of
from microseg.store.manifests import read_manifest


@dataclass(frozen=True)
class Step:
    """`stage(out, **arguments)` writes the artifact's files into the empty folder `out`.

    Every Path among the arguments, at any depth, is an input and is hashed by content. The rest are settings.
    """

    name: str
    stage: Callable[..., None]
    arguments: dict[str, Any]
    modules: tuple[str, ...] = ()  # what the stage imports by name at run time

    @property
    def family(self) -> str:
        """The first word of the name: `train` for `train-fast`."""
        return self.name.partition("-")[0]

    @property
    def inputs(self) -> dict[str, Path]:
        """By dotted argument name."""
        return {name: value for name, value in _leaves(self.arguments) if isinstance(value, Path)}

    def describe(self) -> dict[str, Any]:
        """What the key is a hash of, given the inputs as they are now."""
        code = code_of(self.stage.__module__, *self.modules)
        return {
            "function": f"{self.stage.__module__}.{self.stage.__qualname__}",
            "inputs": {name: content_hash(path) for name, path in self.inputs.items()},
            "settings": {name: value for name, value in _leaves(self.arguments) if not isinstance(value, Path)},
            "code": code.modules,
            "libraries": code.libraries,
        }


def content_hash(path: Path) -> str:
    """A file's name counts, since it can tell the format. Its place does not, nor a user's files in an artifact."""
    if not path.is_dir():
        return digest({path.name: file_hash(path)})
    manifest = read_manifest(path)
    return digest({name: file_hash(path / name) for name in manifest["files"]} if manifest else folder_hashes(path))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Flatten nested arguments to (dotted name, path or JSON scalar)."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, value
