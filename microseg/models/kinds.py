"""The list of model kinds."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from microseg.errors import MicrosegError
from microseg.runtime.protocol import Model

# Each module has `Settings`, `fit(out, data: Training, settings)`, which saves into `out`, and `load(folder) -> Model`.
KINDS = {
    "baseline": "microseg.models.neural.transition",
    "joint": "microseg.models.neural.transition",
    "fcrf": "microseg.models.neural.fcrf",
    "crf": "microseg.models.crf.model",
    "fast": "microseg.models.fast.model",
    "teacher": "microseg.models.distillation.teacher",
}


def kind_module(kind: str) -> ModuleType:
    if kind not in KINDS:
        raise MicrosegError(f'unknown model kind "{kind}"; the kinds are {", ".join(KINDS)}')
    return import_module(KINDS[kind])


def load_model(folder: Path, kind: str) -> Model:
    """Open a stored model. The runtime finds this function through the `microseg.models` entry point."""
    model: Model = kind_module(kind).load(folder)
    return model
