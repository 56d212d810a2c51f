"""From a model's name to the model, and from one process to another."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.metadata import entry_points
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from microseg.errors import MicrosegError
from microseg.runtime.card import CARD, SHIPPED, read_card, verify
from microseg.runtime.engines import CompiledModel
from microseg.runtime.glossary import Glossary
from microseg.runtime.installed import NEEDS_ALL
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.kernel.wordsets import WordSet
from microseg.runtime.once import once
from microseg.runtime.protocol import Model
from microseg.runtime.registry import resolve
from microseg.runtime.rewriting import respelled_words
from microseg.runtime.terms import TERMS, Terms

Name = str | os.PathLike[str] | None
Files = tuple[tuple[str, bytes], ...]  # each file's name and contents, starting with the card
Stamp = tuple[tuple[int, int, int], ...]

COMPILED_KIND = "fast"  # the one kind that the runtime opens by itself


@dataclass(frozen=True, repr=False, eq=False)
class LoadedModel:
    """A model with a copy of its files, so that a pickle of it needs no folder."""

    model: Model
    glossary: Glossary
    folder: Path
    files: Files
    stamp: Stamp | None  # of the folder when it was read; None for a model that came from a pickle

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (str(self.folder), self.files)

    @cached_property
    def terms(self) -> WordSet:
        """Those of the coarse grain, unpacked at first use. A model that has none uses the shipped model's."""
        stored = dict(self.files).get(TERMS)
        return Terms.from_bytes(stored, self.folder / TERMS).word_set() if stored is not None else _shipped_terms()

    @cached_property
    def respelling_model(self) -> Model:
        """For `normalize`: it spends no time on words that only a paraphrase would replace."""
        if isinstance(self.model, CompiledModel):
            return self.model.flagging_only(respelled_words(self.glossary))
        return self.model


@once
def _shipped_terms() -> WordSet:
    return Terms.load(SHIPPED).word_set()


def chosen_model(name: Name = None) -> Name:
    """The model that `microseg.cut`, the jieba interface and the commands use: `name`, or else MICROSEG_MODEL's."""
    return name or os.environ.get("MICROSEG_MODEL") or None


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
    if (kind := verify(folder).kind) == COMPILED_KIND:
        return CompiledModel(Tables.load(folder))
    for loader in entry_points(group="microseg.models", name="load"):  # only the full distribution declares one
        model: Model = loader.load()(folder, kind)
        return model
    raise MicrosegError(f'{folder}: a "{kind}" model {NEEDS_ALL}')


def shared_model(folder: Path) -> LoadedModel:
    """Models never change, so segmenters of one process share them for as long as the folder is unchanged."""
    return _read(folder, _stamp(folder))


def _stamp(folder: Path) -> Stamp:
    """What changes whenever one of a model's files does. Other files in its folder do not count."""
    paths = (folder / name for name in (CARD, *read_card(folder).files))
    return tuple((file.st_ino, file.st_size, file.st_mtime_ns) for file in map(os.stat, filter(Path.is_file, paths)))


@lru_cache(maxsize=4)
def _read(folder: Path, stamp: Stamp) -> LoadedModel:
    model, glossary = load_model(folder), Glossary.load(folder)
    files = tuple((name, (folder / name).read_bytes()) for name in (CARD, *read_card(folder).files))
    if _stamp(folder) != stamp:
        raise MicrosegError(f"{folder}: the model changed while it was being read; load it again")
    return LoadedModel(model, glossary, folder, files, stamp)


@lru_cache(maxsize=4)
def _unpack(origin: str, files: Files) -> LoadedModel:
    """Stored pickles name this function."""
    with TemporaryDirectory(prefix="microseg-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        for name, content in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return LoadedModel(load_model(folder), Glossary.load(folder), Path(origin), files, None)


def _reduce_for_pool(loaded: LoadedModel) -> tuple[Any, ...]:
    """A process pool pickles its function for every task, and shares this disk, so it gets only the folder's name."""
    with suppress(MicrosegError):  # the folder is gone
        if _stamp(loaded.folder) == loaded.stamp:
            return _read, (loaded.folder, loaded.stamp)
    return loaded.__reduce__()


ForkingPickler.register(LoadedModel, _reduce_for_pool)
