"""Finding a registered model: models/<id>/ holds a copy of each, and models/current.json names the promoted one.

A model's folder is renamed into place and never changed, and current.json is replaced whole, so readers need no lock.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from microseg.errors import MicrosegError
from microseg.runtime.card import SHIPPED
from microseg.runtime.records import read_record

FORMAT = 1
ENTRY = "registered.json"
STATE = "current.json"
SHIPPED_ID = "shipped"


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
        return registered_folder(storage, name)
    if (current := read_state(storage).current) is None:
        raise MicrosegError(
            f"no model is promoted in {storage}; run `microseg retrain`, or name the right storage"
            " with --storage or MICROSEG_STORAGE"
        )
    if (folder := registered_folder(storage, current)) is None:
        raise MicrosegError(
            f"{storage / 'models' / current}: the promoted model is gone; run `microseg models rollback`"
        )
    return folder


def read_state(storage: Path) -> State:
    path = storage / "models" / STATE
    return read_record(path, FORMAT, State) if path.is_file() else State()


def registered_folder(storage: Path, model: str) -> Path | None:
    if model == SHIPPED_ID:
        return SHIPPED
    folder = storage / "models" / model
    return folder if re.fullmatch(r"\w[\w.=+-]{0,120}", model) and (folder / ENTRY).is_file() else None
