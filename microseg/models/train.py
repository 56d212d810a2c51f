"""The training stage, for any model kind."""

from pathlib import Path

from microseg.models.glossary import build_glossary
from microseg.models.inputs import Training
from microseg.models.kinds import kind_named
from microseg.runtime.card import verify, write_card
from microseg.settings import StrictSettings


def train(
    out: Path, *, data: Training, settings: StrictSettings, adapted: bool = False, as_published: bool = False
) -> None:
    """Write a model folder that `Segmenter.load` opens.

    Args:
        out: the empty folder.
        data: the kind to train, and what it learns from.
        settings: of that kind.
        adapted, as_published: what the model card says of those inputs.
    """
    if data.base:
        verify(data.base)
    build_glossary(data).save(out)
    kind_named(data.kind).fit(out, data, settings)
    write_card(out, data.kind, adapted, settings.model_dump(mode="json"), as_published)
