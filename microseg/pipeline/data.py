"""The steps from files to corpora: sources, dictionaries, substitution."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from microseg.corpus import sources
from microseg.corpus.download import UnavailableError
from microseg.corpus.homophones import invent_homophones
from microseg.corpus.load import load, read_source
from microseg.corpus.published import excerpt
from microseg.corpus.raw import gather
from microseg.corpus.substitute import build_corpus
from microseg.errors import MicrosegError
from microseg.pairs.clean import clean
from microseg.pairs.mine import mine
from microseg.pairs.read import check
from microseg.pairs.search import search
from microseg.pipeline.recipe import DEFAULT, HOMOPHONES, Recipe
from microseg.pipeline.runner import Runner
from microseg.pipeline.workspace import Workspace, packaged


@dataclass(frozen=True)
class DataSteps:
    recipe: Recipe
    workspace: Workspace
    runner: Runner

    def files(self, source: str) -> list[Path]:
        own = self.recipe.sources.get(source)
        return list(own.files) if own else sources.source_files(source, self.workspace.fetcher)

    def source(self, name: str) -> Path:
        """A segmented source's corpus table."""
        own = self.recipe.sources.get(name)
        folder = self.runner.stage(f"source-{name}", load)(
            name=name,
            files=self.files(name),
            format=own.format if own else None,
            encoding=own.encoding if own else None,
        )
        return folder / "corpus.parquet"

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
        shipped, own = self.workspace.dictionaries() if spec.packaged else ([], [])
        glossary = sorted((packaged("dictionaries") / "glossary").glob("*.md")) if spec.packaged else []
        shards = [(file, 0, 1) for file in glossary] + list(product(spec.mine, range(spec.shards), [spec.shards]))
        if spec.search:
            shards.append((search(spec.search.words, spec.search, self.workspace.storage / "search"), 0, 1))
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

    def _mine(self, file: Path, shard: int, shards: int) -> Path:
        name = f"mine-{file.stem}" + (f"-{shard + 1}of{shards}" if shards > 1 else "")
        return self.runner.stage(name, mine)(file=file, shard=shard, shards=shards) / "pairs.parquet"

    def corpus(self, rho: float, dictionary: str = DEFAULT) -> Path:
        """The recipe's main corpus at one rho."""
        name = f"corpus-{rho:g}" + (f"-{dictionary}" if rho and dictionary != DEFAULT else "")
        return self.substituted(name, self.recipe.corpus.sources, rho, dictionary)

    def corpora(self) -> list[Path]:
        return self.runner.each(self.corpus, self.recipe.corpus.rhos)

    def substituted(self, name: str, names: Sequence[str], rho: float, dictionary: str) -> Path:
        folder = self.runner.stage(name, build_corpus)(
            sources=[self.source(source) for source in names],
            pairs=self.dictionary(dictionary) / "pairs.parquet" if rho else None,  # rho 0 outlives any dictionary
            rho=rho,
            seed=self.recipe.seed,
        )
        return folder / "corpus.parquet"

    def segmented_sources(self) -> list[str]:
        """The sources that the recipe trains on or scores."""
        names = [*self.recipe.corpus.sources, *self.recipe.evaluate.sets]
        for model in self.recipe.models.values():
            names += [*(part.source for part in model.extra), *(model.sets or ())]
            names += [model.active.source] if model.active else []
        return list(dict.fromkeys(names))

    def check(self) -> dict[str, str]:
        """Refuse bad input before anything is stored. Returns the Weibo sets that cannot be scored, each with why."""
        shipped, own = self.workspace.dictionaries()
        specs = self.recipe.dictionaries.values()
        check([*shipped, *own, *(file for spec in specs for file in spec.files)])
        named = [file for spec in specs for file in spec.mine]
        for file in named + [file for source in self.recipe.sources.values() for file in source.files]:
            if not file.is_file():
                raise MicrosegError(f"{file}: no such file; a recipe's paths start from the recipe's own folder")
        unscored: dict[str, str] = {}
        for name in self.segmented_sources():
            try:
                self._check_source(name, unscored)
            except UnavailableError as error:
                if not (name.startswith("weibo-") and name in sources.HELD_OUT):
                    raise
                unscored[name] = str(error)
        return unscored

    def _check_source(self, name: str, unscored: dict[str, str]) -> None:
        if unscored and name.startswith("weibo-"):  # the splits share one file: do not wait for it twice
            raise UnavailableError(next(iter(unscored.values())))
        files = self.files(name)
        if own := self.recipe.sources.get(name):
            for file in files:
                for _ in read_source(name, file, own.format, own.encoding):
                    pass
