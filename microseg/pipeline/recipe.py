"""A recipe: what to build, as typed settings. docs/recipes.md describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo, field_validator, model_validator

from microseg.corpus import sources
from microseg.corpus.readers import Format
from microseg.errors import MicrosegError
from microseg.evaluate.peers import PEERS
from microseg.models.distillation.vary import VarySettings
from microseg.models.kinds import KINDS, kind_module
from microseg.models.neural.embeddings import Settings as EmbeddingSettings
from microseg.pairs.clean import CleanSettings
from microseg.pairs.search.queries import SearchSettings
from microseg.pipeline.gate import Margins
from microseg.settings import StrictSettings

DEFAULT = "default"
HOMOPHONES = "homophones"
GATE_SETS = ("validation", "weibo-dev-held")


def _beside_recipe(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ".")) / path.expanduser()


def _opened(paths: tuple[Path, ...]) -> tuple[Path, ...]:
    """A folder stands for the files in it. An empty one stays, to be refused as no file."""
    return tuple(file for path in paths for file in sorted(filter(Path.is_file, path.glob("[!._]*"))) or [path])


File = Annotated[Path, AfterValidator(_beside_recipe)]
Files = Annotated[tuple[File, ...], AfterValidator(_opened)]
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.=+-]*$", max_length=80)]  # safe in a folder's name
Rho = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Weight = Annotated[float, Field(gt=0, le=1000)]


class Source(StrictSettings):
    """The user's own files: a segmented corpus, or raw posts."""

    files: Files = Field(min_length=1)
    format: Format | None = None
    encoding: str | None = None
    column: str | None = None


class Dictionary(StrictSettings):
    packaged: bool = True  # the project's pairs and glossary, and the workspace's dictionaries/
    files: Files = ()
    published: tuple[Count, Count] | None = None  # first and last line to take from the published dictionary
    mine: Files = ()
    column: str | None = None  # of the files to mine
    encoding: str | None = None
    shards: Count = 1
    search: SearchSettings | None = None
    clean: CleanSettings = CleanSettings()

    @field_validator("search")
    @classmethod
    def _words_beside_recipe(cls, search: SearchSettings | None, info: ValidationInfo) -> SearchSettings | None:
        if search and search.words_file:
            return search.model_copy(update={"words_file": _beside_recipe(search.words_file, info)})
        return search


class Corpus(StrictSettings):
    sources: tuple[Name, ...] = Field(("people-daily",), min_length=1)
    rhos: tuple[Rho, ...] = (0.0, 0.05, 0.1)
    shards: Count = 1


class Embeddings(StrictSettings):
    raw: tuple[Name, ...] = ()
    settings: EmbeddingSettings = EmbeddingSettings()


class Part(StrictSettings):
    """A corpus that a model learns from, beside the main one."""

    source: Name
    weight: Weight = 1.0
    standard: str = ""
    rho: Rho = 0.0
    dictionary: Name | None = None  # the model's own, unless named


class Distillation(StrictSettings):
    teacher: Name
    raw: tuple[Name, ...] = Field(min_length=1)
    shards: Count = 1
    chooser: Name | None = None  # a quick model: the teacher labels only the `share` of clauses that it doubts most
    share: Annotated[float, Field(gt=0, le=1)] = 0.5
    copies: Annotated[int, Field(ge=0)] = 0  # varied copies of the raw text, which the teacher labels too
    copy_weight: Weight = 1.0
    vary: VarySettings = VarySettings()
    int8: bool = False


class Active(StrictSettings):
    """Simulated annotation: a corpus' gold answers about the gaps that a model chooses."""

    model: Name
    source: Name = "weibo-dev-train"
    share: Annotated[float, Field(gt=0, le=1)] = 0.03
    choice: Literal["uncertain", "random"] = "uncertain"


class ModelSpec(StrictSettings):
    kind: str
    artifact: str | None = None  # an existing model to use as it is: "shipped", an artifact's name or a folder
    base: str | None = None  # a model to start from: one of this recipe, or as for `artifact`
    seeds: tuple[Seed, ...] = Field((0,), min_length=1)
    dictionary: Name = DEFAULT
    rho: Rho = 0.05
    weight: Annotated[float, Field(ge=0, le=1000)] = 1.0  # of the main corpus; 0 leaves it out
    standard: str = ""
    sentences: Count | None = None
    extra: tuple[Part, ...] = ()
    floor: Annotated[int, Field(ge=0, le=1000)] = 0
    distil: Distillation | None = None
    active: Active | None = None
    answers: bool = True
    spans: bool = True  # score with the runtime's protected spans
    sets: tuple[Name, ...] | None = None
    table: str = ""  # the report's table for this model
    swept: dict[str, float | str] = Field(default_factory=dict)  # filled in from `sweep`
    settings: Any = Field(default_factory=dict, validate_default=True)

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f'unknown model kind "{kind}"; the kinds are {", ".join(KINDS)}')
        return kind

    @field_validator("settings")
    @classmethod
    def _typed_settings(cls, settings: Any, info: ValidationInfo) -> Any:
        kind = info.data.get("kind")
        return kind_module(kind).Settings.model_validate(settings) if kind else settings


class Evaluation(StrictSettings):
    sets: tuple[Name, ...] = Field(("weibo-test", "weibo-dev", "validation", "scoring"), min_length=1)
    peers: tuple[str, ...] = ("jieba",)


class Gate(StrictSettings):
    model: Name | None = None  # unless named, the one called "fast", or else the first of that kind
    sets: tuple[Name, ...] = GATE_SETS
    margins: Margins = Margins()
    must_hold: Literal["all", "no-worse"] = "all"


class Cutting(StrictSettings):
    """Raw posts to segment in bulk."""

    files: Files = Field(min_length=1)
    model: str = "shipped"  # one of this recipe, or as for a model's `artifact`
    informal: bool = False
    column: str | None = None
    encoding: str | None = None


class Dask(StrictSettings):
    address: str | None = None  # a scheduler's; without one, a cluster is started on this machine
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None  # of that local cluster; one for each core unless given


class Recipe(StrictSettings):
    name: str
    seed: Seed = 0
    sources: dict[Name, Source] = Field(default_factory=dict)
    dictionaries: dict[Name, Dictionary] = Field(default_factory=dict, validate_default=True)
    corpus: Corpus = Corpus()
    embeddings: Embeddings = Embeddings()
    models: dict[Name, ModelSpec] = Field(default_factory=dict)
    evaluate: Evaluation = Evaluation()
    gate: Gate = Gate()
    cut: Cutting | None = None
    dask: Dask | None = None

    def gated_model(self) -> str:
        fast = [name for name, model in self.models.items() if model.kind == "fast"]
        if name := self.gate.model or ("fast" if "fast" in fast else next(iter(fast), None)):
            return name
        raise MicrosegError(f"the recipe {self.name} has no fast model to promote; add one, or name one as gate.model")

    @field_validator("dictionaries")
    @classmethod
    def _with_default(cls, dictionaries: dict[str, Dictionary]) -> dict[str, Dictionary]:
        return {DEFAULT: Dictionary(), **dictionaries}

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        built_in = (*sources.TRAINING, *sources.HELD_OUT, *sources.RAW)
        if taken := [name for name in self.sources if name in built_in or name.startswith("weibo-")]:
            raise ValueError(f"sources.{taken[0]}: that name is kept for a built-in data set; choose another")
        trainable = (*sources.TRAINING, *self.sources)
        scorable = (*sources.HELD_OUT, *trainable)
        _require("corpus.sources", self.corpus.sources, trainable)
        _require("embeddings.raw", self.embeddings.raw, (*sources.RAW, *trainable))
        _require("evaluate.sets", self.evaluate.sets, scorable)
        _require("evaluate.peers", self.evaluate.peers, tuple(PEERS))
        earlier: tuple[str, ...] = ()
        for name, model in self.models.items():
            _require(f"models.{name}.dictionary", [model.dictionary], tuple(self.dictionaries))
            _require(f"models.{name}.sets", model.sets or (), scorable)
            for part in model.extra:
                _require(f"models.{name}.extra", [part.source], trainable)
                _require(f"models.{name}.extra", [part.dictionary or DEFAULT], (*self.dictionaries, HOMOPHONES))
            if model.base == "current":
                raise ValueError(f'models.{name}.base: "current" would drift with each retrain; name a registry id')
            if model.base in self.models:
                _require(f"models.{name}.base", [model.base], earlier)
            if model.distil:
                _require(f"models.{name}.distil.teacher", [model.distil.teacher], earlier)
                _require(f"models.{name}.distil.chooser", [model.distil.chooser or model.distil.teacher], earlier)
                _require(f"models.{name}.distil.raw", model.distil.raw, (*sources.RAW, *trainable))
            if model.active:
                _require(f"models.{name}.active.model", [model.active.model], earlier)
                _require(f"models.{name}.active.source", [model.active.source], trainable)
            earlier += (name,)
        _require("gate.model", [self.gate.model] if self.gate.model else [], earlier)
        learned = {*self.corpus.sources, *(part.source for model in self.models.values() for part in model.extra)}
        learned |= {model.active.source for model in self.models.values() if model.active}
        allowed = (*GATE_SETS, *(name for name in self.sources if name not in learned))
        if refused := [name for name in self.gate.sets if name not in allowed]:
            raise ValueError(
                f'gate.sets: "{refused[0]}" is unknown, trained on or kept for testing; use: {", ".join(allowed)}'
            )
        return self


def _require(key: str, names: tuple[str, ...] | list[str], allowed: tuple[str, ...]) -> None:
    for name in names:
        if name not in allowed:
            why = "is held out, and nothing may train on it" if name in sources.HELD_OUT else "is not known here"
            raise ValueError(f'{key}: "{name}" {why}; choose from: {", ".join(allowed) or "(nothing defined above)"}')
