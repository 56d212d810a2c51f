"""From a model's name to the model."""

import os
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path

from microseg.errors import MicrosegError
from microseg.runtime.card import SHIPPED, verify
from microseg.runtime.engines import CompiledModel
from microseg.runtime.glossary import Glossary
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.protocol import Model
from microseg.runtime.registry import resolve

Name = str | os.PathLike[str] | None

COMPILED_KIND = "fast"  # the one kind that the runtime opens by itself


def model_folder(name: Name, storage: Name = None) -> Path:
    """None is the shipped model. A string may be "current" or a registry id; anything else is a folder."""
    if name is None:
        return SHIPPED
    if isinstance(name, str):
        root = Path(storage or os.environ.get("MICROSEG_STORAGE") or "storage")
        if folder := resolve(root, name):
            return folder.resolve()
    if not Path(name).is_dir():
        raise MicrosegError(f'no model "{name}": it is not "current", an id from `microseg models list`, or a folder')
    return Path(name).resolve()


def load_model(folder: Path) -> Model:
    """A new copy of the model in a folder, once its files match their checksums."""
    return _load(folder, verify(folder).kind)


def shared_model(folder: Path) -> tuple[Model, Glossary]:
    """Models never change, so segmenters of one process share them for as long as the folder is unchanged."""
    return _shared(
        folder, tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in sorted(folder.rglob("*")))
    )


@lru_cache(maxsize=4)
def _shared(folder: Path, _version: object) -> tuple[Model, Glossary]:
    return load_model(folder), Glossary.load(folder)


def _load(folder: Path, kind: str) -> Model:
    if kind == COMPILED_KIND:
        return CompiledModel(Tables.load(folder))
    for loader in entry_points(group="microseg.models", name="load"):  # only the full distribution declares one
        model: Model = loader.load()(folder, kind)
        return model
    raise MicrosegError(f'{folder}: a "{kind}" model needs the whole of microseg; install it in place of microseg-lite')
