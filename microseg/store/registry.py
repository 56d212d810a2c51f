"""The model registry: models/<id>/ holds a copy of each model, and models/current.json names the promoted one.

A model's folder is renamed into place and never changed, and current.json is replaced whole, so readers need no lock.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from microseg.errors import MicrosegError
from microseg.store.card import CARD, SHIPPED, verify
from microseg.store.keys import file_hash
from microseg.store.records import now, read_record, write_record

FORMAT = 1
ENTRY = "registered.json"
STATE = "current.json"
SHIPPED_ID = "shipped"


class Entry(NamedTuple):
    id: str
    kind: str
    adapted: bool
    registered: str
    recipe: str
    run: str
    artifact: str  # the name of the folder that it was copied from


@dataclass
class State:
    history: list[str] = field(default_factory=list)  # ids as they were promoted; the last is the current model
    judged: str | None = None  # a hash of the inputs that the gate last decided on
    faults: list[str] = field(default_factory=list)  # and why it then refused, if it did

    @property
    def current(self) -> str | None:
        return self.history[-1] if self.history else None

    def promote(self, model: str) -> None:
        if model != self.current:
            self.history = [*(self.history or [SHIPPED_ID]), model]


def resolve(storage: Path, name: str) -> Path | None:
    """The folder of "current" or of a registry id. None where the name is neither."""
    if name != "current":
        return _folder(storage, name)
    if (current := read_state(storage).current) is None:
        raise MicrosegError(
            f"no model is promoted in {storage}; run `microseg retrain`, or name the right storage"
            " with --storage or MICROSEG_STORAGE"
        )
    if (folder := _folder(storage, current)) is None:
        raise MicrosegError(
            f"{storage / 'models' / current}: the promoted model is gone; run `microseg models rollback`"
        )
    return folder


def entries(storage: Path) -> list[Entry]:
    """The registered models, oldest first."""
    found = (read_record(path, FORMAT, Entry) for path in (storage / "models").glob(f"[!.]*/{ENTRY}"))
    return sorted(found, key=lambda entry: entry.registered)


def read_state(storage: Path) -> State:
    path = storage / "models" / STATE
    return read_record(path, FORMAT, State) if path.is_file() else State()


def register(storage: Path, name: str, model: Path, *, recipe: str, run: str) -> str:
    """Copy a model in and return its id. The same model under the same name always has the same id."""
    card = verify(model)
    entry = Entry(f"{name}-{file_hash(model / CARD)[:8]}", card.kind, card.adapted, now(), recipe, run, model.name)
    folder, partial = storage / "models" / entry.id, storage / "models" / ".partial"
    with _locked(storage):
        if not _is_sound(folder):
            shutil.rmtree(partial, ignore_errors=True)
            for file in (*card.files, CARD):
                (partial / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(model / file, partial / file)
            write_record(partial / ENTRY, FORMAT, entry._asdict())
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)
    return entry.id


@contextmanager
def changing(storage: Path) -> Iterator[State]:
    """The state, locked against other writers, and saved if the block ends well."""
    with _locked(storage):
        state = read_state(storage)
        yield state
        write_record(storage / "models" / STATE, FORMAT, asdict(state))


def promote(storage: Path, model: str) -> None:
    """Make a registered model the current one, with no gate."""
    if (folder := _folder(storage, model)) is None:
        raise MicrosegError(f'no model "{model}" in {storage}; `microseg models list` shows the ids')
    verify(folder)
    with changing(storage) as state:
        state.promote(model)


def rollback(storage: Path) -> str:
    """Go back to the model that was current before this one, and return its id."""
    refusal = MicrosegError(f"no earlier model in {storage} to go back to; `microseg models list` shows what there is")
    if not read_state(storage).history:
        raise refusal
    with changing(storage) as state:
        state.history = [model for model in state.history[:-1] if _folder(storage, model)]
        if state.current is None:
            raise refusal
        return state.current


def _folder(storage: Path, model: str) -> Path | None:
    if model == SHIPPED_ID:
        return SHIPPED
    folder = storage / "models" / model
    return folder if re.fullmatch(r"\w[\w.=+-]{0,120}", model) and (folder / ENTRY).is_file() else None


def _is_sound(folder: Path) -> bool:
    try:
        verify(folder)
    except MicrosegError:
        return False
    return (folder / ENTRY).is_file()


@contextmanager
def _locked(storage: Path) -> Iterator[None]:
    from filelock import FileLock  # it imports asyncio, which a reader need not wait for

    (storage / "locks").mkdir(parents=True, exist_ok=True)
    with FileLock(storage / "locks" / "registry"):
        yield
