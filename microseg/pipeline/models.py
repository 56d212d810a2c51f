"""The steps from corpora to scored models."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from microseg.corpus.examples import build_examples
from microseg.evaluate.stage import Entry, evaluate_model, evaluate_peer
from microseg.models.active.questions import collect, simulate
from microseg.models.distillation.choose import choose
from microseg.models.distillation.label import label
from microseg.models.distillation.vary import vary
from microseg.models.inputs import Training, Weighted
from microseg.models.kinds import KINDS
from microseg.models.neural.embeddings import embed
from microseg.models.train import train
from microseg.pipeline.check import check_inputs
from microseg.pipeline.data import DataSteps
from microseg.pipeline.recipe import HOMOPHONES, Distillation, ModelSpec, Part
from microseg.runtime.card import read_card
from microseg.runtime.registry import resolve

ADAPTING_SOURCE = "weibo-dev-train"
EMBEDDED_KINDS = ("baseline", "joint", "fcrf")
ANSWERED_KINDS = ("crf", "fast")


class Trained(NamedTuple):
    name: str
    seed: int
    folder: Path


@dataclass(frozen=True)
class ModelSteps(DataSteps):
    def check(self, *, gating: bool = False) -> dict[str, str]:
        """Refuse bad input before anything is stored. Returns the Weibo sets that cannot be had, each with why."""
        return check_inputs(self, gating)

    def train(self, names: Iterable[str] | None = None) -> list[Trained]:
        """The named models, or all of the recipe's, at each of their seeds."""
        specs = self.recipe.models
        runs = [(name, seed) for name in (specs if names is None else names) for seed in specs[name].seeds]
        return self.runner.each(lambda run: Trained(*run, self.model(*run)), runs)

    def model(self, name: str, seed: int | None = None) -> Path:
        spec = self.recipe.models[name]
        if spec.artifact:
            return self.existing(spec.artifact)
        seed = spec.seeds[0] if seed is None else seed
        dictionary = self.dictionary(spec.dictionary) if spec.rho or spec.floor or spec.base else None
        data = Training(
            kind=spec.kind,
            seed=seed,
            corpora=self._corpora(name, spec),
            sentences=spec.sentences,
            pairs=dictionary / "pairs.parquet" if dictionary else None,
            blocked=dictionary / "blocked.parquet" if dictionary else None,
            embeddings=self.embeddings() if spec.kind in EMBEDDED_KINDS else None,
            answers=self._answers(name, spec, seed),
            labels=self._labels(spec.distil, spec.dictionary) if spec.distil else (),
            base=self.base(name),
        )
        step = self.runner.stage(f"train-{self._run_name(name, seed)}", train, (KINDS[spec.kind],))
        return step(data=data, settings=spec.settings, adapted=self.is_adapted(name))

    def base(self, name: str) -> Path | None:
        base = self.recipe.models[name].base
        return self.named(base) if base else None

    def named(self, model: str) -> Path:
        return self.model(model) if model in self.recipe.models else self.existing(model)

    def existing(self, model: str) -> Path:
        """A model that this recipe does not train: "shipped", a registry id, an artifact by name, or a folder."""
        artifact = self.workspace.store.artifacts / model
        folder = resolve(self.workspace.storage, model) or (
            artifact if artifact.is_dir() else self.workspace.root / model
        )
        read_card(folder)
        return folder

    def is_adapted(self, name: str) -> bool:
        """Whether Weibo's labels reach the model by any path."""
        if (spec := self.recipe.models.get(name)) is None or spec.artifact:
            return read_card(self.existing(spec.artifact or name if spec else name)).adapted
        learned = [part.source for part in spec.extra] + ([spec.active.source] if spec.active else [])
        parents = [spec.base, spec.active and spec.active.model]
        parents += [spec.distil.teacher, spec.distil.chooser] if spec.distil else []
        return ADAPTING_SOURCE in [*learned, *self.recipe.corpus.sources] or any(
            self.is_adapted(parent) for parent in parents if parent
        )

    def embeddings(self) -> Path:
        return self.runner.stage("embeddings", embed)(
            corpora=[self.source(name) for name in self.recipe.corpus.sources],
            texts=[self.text(name) for name in self.recipe.embeddings.raw],
            settings=self.recipe.embeddings.settings,
            seed=self.recipe.seed,
        )

    def evaluate(self, models: Iterable[Trained], unscored: Collection[str] = ()) -> list[Path]:
        """A folder of predictions and scores for each model."""
        return self.runner.each(lambda model: self._evaluate(model, unscored), models)

    def evaluate_peers(self, unscored: Collection[str] = ()) -> list[Path]:
        sets = self._sets(self.recipe.evaluate.sets, unscored)
        return self.runner.each(
            lambda peer: self.runner.stage(f"evaluate-{peer}", evaluate_peer)(peer=peer, sets=sets),
            self.recipe.evaluate.peers,
        )

    def _evaluate(self, model: Trained, unscored: Collection[str]) -> Path:
        spec, card = self.recipe.models[model.name], read_card(model.folder)
        names = spec.sets or self.recipe.evaluate.sets
        if card.adapted:  # it learned from the rest of dev
            names = tuple("weibo-dev-held" if name == "weibo-dev" and name not in unscored else name for name in names)
        entry = Entry(
            model=model.name,
            seed=model.seed,
            rho=None if spec.artifact else spec.rho,
            dictionary=spec.dictionary,
            table=spec.table,
            swept=spec.swept,
        )
        step = self.runner.stage(
            f"evaluate-{self._run_name(model.name, model.seed)}", evaluate_model, (KINDS[card.kind],)
        )
        return step(model=model.folder, entry=entry, sets=self._sets(names, unscored), spans=spec.spans)

    def _sets(self, names: Iterable[str], unscored: Collection[str]) -> dict[str, Path]:
        return {name: self.source(name) for name in names if name not in unscored}

    def _run_name(self, name: str, seed: int) -> str:
        return name if len(self.recipe.models[name].seeds) == 1 else f"{name}-seed{seed}"

    def _corpora(self, name: str, spec: ModelSpec) -> tuple[Weighted, ...]:
        corpora = [self._part(part, spec.dictionary) for part in spec.extra]
        if spec.weight:
            main = self.corpus(spec.rho, spec.dictionary)
            corpora.insert(0, Weighted(path=main, weight=spec.weight, standard=spec.standard))
        if spec.floor:
            contexts = [*(part.source for part in spec.extra), *self.recipe.corpus.sources]
            folder = self.runner.stage(f"examples-{name}", build_examples)(
                corpora=[self.source(source) for source in dict.fromkeys(contexts) if source != ADAPTING_SOURCE],
                pairs=self.dictionary(spec.dictionary) / "pairs.parquet",
                floor=spec.floor,
                seed=self.recipe.seed,
            )
            corpora.append(Weighted(path=folder / "corpus.parquet"))
        return tuple(corpora)

    def _part(self, part: Part, dictionary: str) -> Weighted:
        dictionary = part.dictionary or dictionary
        name = f"substitute-{part.source}-{part.rho:g}-{dictionary}"
        path = self.substituted(name, [part.source], part.rho, dictionary) if part.rho else self.source(part.source)
        return Weighted(path=path, weight=part.weight, standard=part.standard)

    def _answers(self, name: str, spec: ModelSpec, seed: int) -> tuple[Path, ...]:
        folders = []
        if spec.answers and spec.kind in ANSWERED_KINDS and self.workspace.answers.is_file():
            folders.append(self.runner.stage("answers", collect)(file=self.workspace.answers))
        if active := spec.active:
            chooser = self.model(active.model)
            step = self.runner.stage(f"answers-{self._run_name(name, seed)}", simulate, _code_of(chooser))
            corpus = self.source(active.source)
            folders.append(step(model=chooser, corpus=corpus, share=active.share, choice=active.choice, seed=seed))
        return tuple(folder / "answers.parquet" for folder in folders)

    def _labels(self, distil: Distillation, dictionary: str) -> tuple[Weighted, ...]:
        teacher = self.model(distil.teacher)

        def labelled(name: str, text: Path, shard: int = 0, shards: int = 1) -> Path:
            if distil.chooser:
                chooser = self.model(distil.chooser)
                stage = self.runner.stage(f"choose-{text.parent.name}", choose, _code_of(chooser))
                text = stage(model=chooser, text=text, share=distil.share) / "text.parquet"
            step = self.runner.stage(f"label-{distil.teacher}-{name}", label, _code_of(teacher))
            return step(model=teacher, text=text, shard=shard, shards=shards, int8=distil.int8) / "labels.parquet"

        def shard_and_copies(source: str, shard: int) -> list[Weighted]:
            name = f"{source}-{shard + 1}of{distil.shards}"
            labels = labelled(name, self.text(source), shard, distil.shards)
            if not distil.copies:
                return [Weighted(path=labels)]
            copies = self.runner.stage(f"vary-{distil.teacher}-{name}", vary)(
                labels=labels,
                pairs=self.dictionary(dictionary) / "pairs.parquet",
                homophones=self.dictionary(HOMOPHONES) / "pairs.parquet",
                copies=distil.copies,
                settings=distil.vary,
                seed=self.recipe.seed,
            )
            varied = labelled(f"{name}-varied", copies / "text.parquet")
            return [Weighted(path=labels), Weighted(path=varied, weight=distil.copy_weight, varied=True)]

        shards = self.runner.each(lambda shard: shard_and_copies(*shard), product(distil.raw, range(distil.shards)))
        return tuple(table for tables in shards for table in tables)


def _code_of(model: Path) -> tuple[str, ...]:
    return (KINDS[read_card(model).kind],)
