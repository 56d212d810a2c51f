"""The steps from files to corpora: sources, dictionaries, substitution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from microseg.corpus import sources
from microseg.corpus.homophones import invent_homophones
from microseg.corpus.load import load
from microseg.corpus.published import excerpt
from microseg.corpus.raw import gather
from microseg.corpus.shards import join_shards, substitute_shard
from microseg.corpus.substitute import build_corpus
from microseg.pairs.clean import clean
from microseg.pairs.mining.mine import mine
from microseg.pairs.read import dictionary_lists
from microseg.pairs.search.queries import search
from microseg.pipeline.recipe import DEFAULT, HOMOPHONES, Dictionary, Recipe
from microseg.pipeline.runner import Runner
from microseg.pipeline.workspace import Workspace, packaged


@dataclass(frozen=True)
class DataSteps:
    recipe: Recipe
    workspace: Workspace
    runner: Runner

    @cached_property
    def dictionary_files(self) -> tuple[list[Path], list[Path]]:
        """Listed once, so that a file which appears during a run waits for the next."""
        return dictionary_lists(self.workspace.root)

    @cached_property
    def searched(self) -> dict[str, Path]:
        """The search results for each dictionary that asks for them, fetched once."""
        specs, folder = self.recipe.dictionaries.items(), self.workspace.storage / "search"
        return {name: search((), spec.search, folder) for name, spec in specs if spec.search}

    def files(self, source: str) -> list[Path]:
        own = self.recipe.sources.get(source)
        return list(own.files) if own else sources.source_files(source, self.workspace.fetcher)

    def source(self, name: str) -> Path:
        """A segmented source's corpus table."""
        return self.runner.stage(f"source-{name}", load)(**self.source_arguments(name)) / "corpus.parquet"

    def source_arguments(self, name: str) -> dict[str, Any]:
        own = self.recipe.sources.get(name)
        return {"name": name, "files": self.files(name), "format": own and own.format, "encoding": own and own.encoding}

    def text(self, name: str) -> Path:
        """A source's raw text, in pieces."""
        own = self.recipe.sources.get(name)
        is_raw = name in sources.RAW or (own is not None and name not in self.segmented_sources())
        folder = self.runner.stage(f"text-{name}", gather)(
            files=self.files(name) if is_raw else [self.source(name)],
            column=own.column if own else None,
            encoding=own.encoding if own and is_raw else None,
        )
        return folder / "text.parquet"

    def dictionary(self, name: str = DEFAULT) -> Path:
        """Mine and clean: the folder with pairs.parquet."""
        if name == HOMOPHONES:
            return self.runner.stage(HOMOPHONES, invent_homophones)(seed=self.recipe.seed)
        spec = self.recipe.dictionaries[name]
        shipped, own = self.dictionary_files if spec.packaged else ([], [])
        glossary = sorted((packaged("dictionaries") / "glossary").glob("*.md")) if spec.packaged else []
        shards = [(file, 0, Dictionary()) for file in glossary] + list(product(spec.mine, range(spec.shards), [spec]))
        if spec.search:
            shards.append((self.searched[name], 0, Dictionary()))
        if spec.published:
            first, last = spec.published
            folder = self.runner.stage(f"published-{first}-{last}", excerpt)(
                file=self.files("published")[0], first=first, last=last
            )
            shipped = [*shipped, folder / "published.txt"]
        return self.runner.stage("clean" if name == DEFAULT else f"clean-{name}", clean)(
            dictionaries=[*shipped, *spec.files],
            user_dictionaries=own,
            mined=self.runner.each(lambda shard: self._mine(*shard), shards),
            settings=spec.clean,
        )

    def _mine(self, file: Path, shard: int, spec: Dictionary) -> Path:
        name = f"mine-{file.stem}" + (f"-{shard + 1}of{spec.shards}" if spec.shards > 1 else "")
        step = self.runner.stage(name, mine)
        return (
            step(file=file, shard=shard, shards=spec.shards, column=spec.column, encoding=spec.encoding)
            / "pairs.parquet"
        )

    def corpus(self, rho: float, dictionary: str = DEFAULT) -> Path:
        """The recipe's main corpus at one rho."""
        name = f"corpus-{rho:g}" + (f"-{dictionary}" if rho and dictionary != DEFAULT else "")
        return self.substituted(name, self.recipe.corpus.sources, rho, dictionary, self.recipe.corpus.shards)

    def corpora(self) -> list[Path]:
        return self.runner.each(self.corpus, self.recipe.corpus.rhos)

    def substituted(self, name: str, names: Sequence[str], rho: float, dictionary: str, shards: int = 1) -> Path:
        tables, seed = [self.source(source) for source in names], self.recipe.seed
        pairs = self.dictionary(dictionary) / "pairs.parquet" if rho else None  # rho 0 outlives any dictionary
        if pairs is None or shards == 1:
            folder = self.runner.stage(name, build_corpus)(sources=tables, pairs=pairs, rho=rho, seed=seed)
        else:

            def part(shard: int) -> Path:
                step = self.runner.stage(f"substitute-{name}-{shard + 1}of{shards}", substitute_shard)
                return step(sources=tables, pairs=pairs, rho=rho, seed=seed, shard=shard, shards=shards)

            folder = self.runner.stage(name, join_shards)(shards=self.runner.each(part, range(shards)), rho=rho)
        return folder / "corpus.parquet"

    def segmented_sources(self, gating: bool = True) -> list[str]:
        """The sources that the recipe trains on, scores, or gates by."""
        names = [*self.recipe.corpus.sources, *self.recipe.evaluate.sets, *self.recipe.gate.sets * gating]
        for model in self.recipe.models.values():
            names += [*(part.source for part in model.extra), *(model.sets or ())]
            names += [model.active.source] if model.active else []
        return list(dict.fromkeys(names))
