"""The training stage, for any model kind."""

from pathlib import Path

from microseg.errors import MicrosegError
from microseg.models.glossary import build_glossary
from microseg.models.inputs import Training
from microseg.models.kinds import kind_module
from microseg.runtime.card import verify, write_card
from microseg.settings import StrictSettings


def train(out: Path, *, data: Training, settings: StrictSettings, adapted: bool = False) -> None:
    """Write a model folder that `Segmenter.load` opens."""
    if data.base and (base := verify(data.base)).kind != data.kind:
        raise MicrosegError(f"{data.base}: a {base.kind} model cannot be the base of a {data.kind} model")
    build_glossary(data).save(out)
    kind_module(data.kind).fit(out, data, settings)
    write_card(out, data.kind, adapted, settings.model_dump(mode="json"))
