"""The steps that segment a recipe's raw posts in bulk. Each file is a shard."""

from dataclasses import dataclass
from pathlib import Path

from microseg.models.kinds import KINDS
from microseg.pipeline.cut_shard import cut_shard
from microseg.pipeline.models import ModelSteps
from microseg.runtime.card import read_card


@dataclass(frozen=True)
class CuttingSteps(ModelSteps):
    def cut(self) -> list[Path]:
        """A folder for each file."""
        if (cutting := self.recipe.cut) is None:
            return []
        model = self.named(cutting.model)
        kind = (KINDS[read_card(model).kind],)
        return self.runner.each(
            lambda file: self.runner.stage(f"cut-{file.stem}", cut_shard, kind)(
                model=model, file=file, informal=cutting.informal, column=cutting.column, encoding=cutting.encoding
            ),
            cutting.files,
        )
