"""What every model kind gives the segmenter, and the list of kinds."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, Protocol

import numpy as np
import numpy.typing as npt

from microseg.errors import MicrosegError

# Each module has `Settings`, `fit(out, data: Training, settings)`, which saves into `out`, and `load(folder) -> Model`.
KINDS = {
    "baseline": "microseg.models.neural.transition",
    "joint": "microseg.models.neural.transition",
    "fcrf": "microseg.models.neural.fcrf",
    "crf": "microseg.models.crf.model",
    "fast": "microseg.models.fast.model",
    "teacher": "microseg.models.distillation.teacher",
}


class Labels(NamedTuple):
    """Two probabilities for each character of a text. A model that gives only decisions gives 0 and 1."""

    boundary: npt.NDArray[np.float32]  # that a word starts at this character
    informal: npt.NDArray[np.float32]  # that this character is in an informal word


class Model(Protocol):
    def predict(self, texts: Sequence[str]) -> list[Labels]:
        """Label texts of 1 to 256 characters, as the user wrote them. Safe to call from several threads."""


def kind_module(kind: str) -> ModuleType:
    if kind not in KINDS:
        raise MicrosegError(f'unknown model kind "{kind}"; the kinds are {", ".join(KINDS)}')
    return import_module(KINDS[kind])
