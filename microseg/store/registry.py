"""Changing the model registry: registering, promoting and rolling back. runtime/registry.py reads it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from microseg.errors import MicrosegError
from microseg.runtime.card import CARD, verify
from microseg.runtime.checksums import file_hash
from microseg.runtime.records import read_record
from microseg.runtime.registry import ENTRY, FORMAT, STATE, State, read_state, registered_folder
from microseg.store.records import now, write_record


class Entry(NamedTuple):
    id: str
    kind: str
    adapted: bool
    registered: str
    recipe: str
    run: str
    artifact: str  # the name of the folder that it was copied from


def entries(storage: Path) -> list[Entry]:
    """The registered models, oldest first."""
    found = (read_record(path, FORMAT, Entry) for path in (storage / "models").glob(f"[!.]*/{ENTRY}"))
    return sorted(found, key=lambda entry: entry.registered)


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
    if (folder := registered_folder(storage, model)) is None:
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
        state.history = [model for model in state.history[:-1] if registered_folder(storage, model)]
        if state.current is None:
            raise refusal
        return state.current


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
