"""The steps that segment a recipe's raw posts in bulk, by shard."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from microseg.pipeline.models import ModelSteps
from microseg.pipeline.cut_shard import cut_shard
from microseg.runtime.card import read_card
from microseg.runtime.protocol import KINDS


@dataclass(frozen=True)
class CuttingSteps(ModelSteps):
    def cut(self) -> list[Path]:
        """A folder for each shard of each file."""
        if (cutting := self.recipe.cut) is None:
            return []
        model, shards = self.named(cutting.model), cutting.shards

        def cut(file: Path, shard: int) -> Path:
            name = f"cut-{file.stem}" + (f"-{shard + 1}of{shards}" if shards > 1 else "")
            return self.runner.stage(name, cut_shard, (KINDS[read_card(model).kind],))(
                model=model, file=file, shard=shard, shards=shards, column=cutting.column, encoding=cutting.encoding
            )

        return self.runner.each(lambda part: cut(*part), product(cutting.files, range(shards)))
