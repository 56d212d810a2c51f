"""A recipe: what to build, as typed settings. docs/recipes.md describes each key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from microseg.corpus import marked, sources
from microseg.corpus.readers import Format
from microseg.errors import MicrosegError
from microseg.evaluate.peers import PEERS
from microseg.files.posts import files_in
from microseg.models.distillation.vary import VarySettings
from microseg.models.kinds import KINDS, Input, kind_named
from microseg.models.neural.embeddings import Settings as EmbeddingSettings
from microseg.models.terms.stage import Settings as TermSettings
from microseg.pairs.clean import CleanSettings
from microseg.pairs.search.queries import SearchSettings
from microseg.pipeline.gate import Margins
from microseg.runtime.loading import COMPILED_KIND
from microseg.settings import StrictSettings

DEFAULT = "default"
HOMOPHONES = "homophones"
SEEDS = 2**31  # how many there are
MOST_WORKERS = 8  # unless the recipe asks for more, since each may need 3 GB
GATE_SETS = ("validation", "weibo-dev-held")


def _beside_recipe(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ".")) / path.expanduser()


def _opened(paths: tuple[Path, ...], info: ValidationInfo) -> tuple[Path, ...]:
    """A folder stands for the files in it."""
    (info.context or {}).setdefault("opened", []).extend(filter(Path.is_dir, paths))
    return tuple(files_in(paths))


File = Annotated[Path, AfterValidator(_beside_recipe)]
Files = Annotated[tuple[File, ...], AfterValidator(_opened)]
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.=+-]*$", max_length=80)]  # safe in a folder's name
Rho = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=SEEDS)]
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


class ExtraCorpus(StrictSettings):
    """A corpus that a model learns from, beside the main one."""

    source: Name
    weight: Weight = 1.0
    standard: str = ""
    rho: Rho = 0.0
    dictionary: Name | None = None  # the model's own, unless named


class Distillation(StrictSettings):
    teacher: Name
    raw: tuple[Name, ...] = Field(min_length=1)
    weight: Weight = 1.0  # of the teacher's labels for the raw text
    shards: Count = 1
    chooser: Name | None = None  # a quick model: the teacher labels only the `share` of clauses that it doubts most
    share: Annotated[float, Field(gt=0, le=1)] = 0.5
    rest: Annotated[float, Field(ge=0, le=1)] = 0  # the share of the other clauses, which the chooser labels itself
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


class RawText(StrictSettings):
    raw: tuple[Name, ...] = Field(min_length=1)


class Context(RawText):
    """The raw text from which word vectors are learned, and the model that cuts it."""

    model: str = "shipped"


class Terms(RawText):
    """The raw text from which the coarse grain's terms are learned."""

    afresh: bool = False  # start from jieba's lexicon, CMNER and the packaged lists, and not from the model's terms
    settings: TermSettings = TermSettings()


class ModelSpec(StrictSettings):
    kind: str
    artifact: str | None = None  # an existing model to use as it is: "shipped", an artifact's name or a folder
    base: str | None = None  # a model to start from: one of this recipe, or as for `artifact`
    seeds: tuple[Seed, ...] = Field((0,), min_length=1)
    dictionary: Name = DEFAULT
    rho: Rho = 0.05
    weight: Annotated[float, Field(ge=0, le=1000)] = 1.0  # of the main corpus; 0 leaves it out
    draws: Annotated[int, Field(ge=1, le=100)] = 1  # of the substitution; each pass takes the next
    dev: tuple[Name, ...] = ()  # the sets by which training stops
    standard: str = ""
    sentences: Count | None = None
    extra: tuple[ExtraCorpus, ...] = ()
    examples_per_pair: int = Field(0, ge=0, le=1000, alias="floor")
    distil: Distillation | None = None
    active: Active | None = None
    marks: tuple[Name, ...] = ()  # the project's marks on real posts
    context: Context | None = None
    terms: Terms | None = None
    tags: RawText | None = None
    keywords: RawText | None = None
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
        return kind_named(kind).settings.model_validate(settings, context=info.context) if kind else settings

    @model_validator(mode="after")
    def _kind_can_do_it(self) -> Self:
        kind = kind_named(self.kind)
        asked: dict[str, tuple[Any, Input]] = {
            "base": (self.base, "a base model"),
            "distil": (self.distil, "a teacher's labels"),
            "active": (self.active, "answers"),
            "dev": (self.dev, "a dev set"),
            "draws": (self.draws > 1, "fresh draws"),
            "marks": (self.marks, "marks"),
            "context": (self.context, "word vectors"),
            "answers": (self.answers and "answers" in self.model_fields_set, "answers"),
            "standard": (self.standard or any(extra.standard for extra in self.extra), "several word standards"),
        }
        for key, (value, needed) in asked.items():
            if value and needed not in kind.takes and not self.artifact:
                raise ValueError(f"a {self.kind} model cannot learn from {needed}; leave out `{key}`")
        if kind.needs_spans and not self.spans:
            raise ValueError(f"a {self.kind} model cannot cut without the protected spans; leave out `spans`")
        return self


class Evaluation(StrictSettings):
    sets: tuple[Name, ...] = Field(("weibo-test", "weibo-dev", "validation", "scoring"), min_length=1)
    peers: tuple[str, ...] = ("jieba",)
    marks: tuple[Name, ...] = ()  # marked real posts, on which flags and rewrites are scored


class Gate(StrictSettings):
    model: Name | None = None  # unless named, see `gated_model`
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
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None  # processes on this machine; see `processes`
    dask: Dask | None = None
    _folders: list[Path] = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        self._folders = (context or {}).get("opened", [])

    @property
    def folders(self) -> list[Path]:
        """The folders that it names in place of files."""
        return self._folders

    def processes(self, cores: int) -> int:
        """How many steps to build at once without Dask. By default only a sweep or several seeds take more than 1."""
        has_many = any(model.swept or len(model.seeds) > 1 for model in self.models.values())
        return self.workers or (min(cores, MOST_WORKERS) if has_many else 1)

    def gated_model(self) -> str:
        compiled = [name for name, model in self.models.items() if model.kind == COMPILED_KIND]
        if name := self.gate.model or (COMPILED_KIND if COMPILED_KIND in compiled else next(iter(compiled), None)):
            return name
        raise MicrosegError(
            f"the recipe {self.name} has no {COMPILED_KIND} model to promote; add one, or name one as gate.model"
        )

    def learned_sources(self) -> set[str]:
        """The segmented sources that some model learns from."""
        extras = (extra.source for model in self.models.values() for extra in model.extra)
        answering = (model.active.source for model in self.models.values() if model.active)
        return {*self.corpus.sources, *extras, *answering}

    def dev_sets(self, model: ModelSpec) -> list[str]:
        """Those of a model's `dev` sets that it does not learn from."""
        learned = [*(self.corpus.sources if model.weight else ()), *(extra.source for extra in model.extra)]
        return [name for name in model.dev if name not in learned]

    def segmented_sources(self) -> set[str]:
        """The sources that are learned from, scored, stopped by or gated by."""
        scored = (name for model in self.models.values() for name in model.sets or ())
        stopping = (name for model in self.models.values() for name in model.dev)
        return {*self.learned_sources(), *self.evaluate.sets, *scored, *stopping, *self.gate.sets}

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
        _require("evaluate.marks", self.evaluate.marks, marked.HELD_OUT)
        earlier: tuple[str, ...] = ()
        for name, model in self.models.items():
            _require(f"models.{name}.dictionary", [model.dictionary], tuple(self.dictionaries))
            _require(f"models.{name}.sets", model.sets or (), scorable)
            for extra in model.extra:
                _require(f"models.{name}.extra", [extra.source], trainable)
                _require(f"models.{name}.extra", [extra.dictionary or DEFAULT], (*self.dictionaries, HOMOPHONES))
            if model.dev and not self.dev_sets(model):
                raise ValueError(f'models.{name}.dev: the model learns from "{model.dev[0]}"; name another set')
            _require(f"models.{name}.dev", model.dev, ("validation", *trainable))
            if model.base == "current":
                raise ValueError(f'models.{name}.base: "current" would drift with each retrain; name a registry id')
            if model.base in self.models:
                _require(f"models.{name}.base", [model.base], earlier)
            if model.distil:
                _require(f"models.{name}.distil.teacher", [model.distil.teacher], earlier)
                _require(f"models.{name}.distil.chooser", [model.distil.chooser or model.distil.teacher], earlier)
                _require(f"models.{name}.distil.raw", model.distil.raw, (*sources.RAW, *trainable))
            _require(f"models.{name}.marks", model.marks, marked.TRAINING)
            for key, part in model:
                if isinstance(part, RawText):
                    _require(f"models.{name}.{key}.raw", part.raw, (*sources.RAW, *trainable))
            if model.context and model.context.model in self.models:
                _require(f"models.{name}.context.model", [model.context.model], earlier)
            if model.active:
                _require(f"models.{name}.active.model", [model.active.model], earlier)
                _require(f"models.{name}.active.source", [model.active.source], trainable)
            self._check_helpers(name, model)
            earlier += (name,)
        _require("gate.model", [self.gate.model] if self.gate.model else [], earlier)
        allowed = (*GATE_SETS, *(name for name in self.sources if name not in self.learned_sources()))
        if refused := [name for name in self.gate.sets if name not in allowed]:
            raise ValueError(
                f'gate.sets: "{refused[0]}" is unknown, trained on or kept for testing; use: {", ".join(allowed)}'
            )
        return self

    def _check_helpers(self, name: str, model: ModelSpec) -> None:
        """Whether the earlier models that choose and label text for this one can do so."""
        choosers = {
            "distil.chooser": model.distil.chooser if model.distil else None,
            "active.model": model.active.model if model.active else None,
        }
        for key, chooser in choosers.items():
            if chooser and not kind_named(kind := self.models[chooser].kind).gives_probabilities:
                raise ValueError(f"models.{name}.{key}: a {kind} model cannot say how sure it is; name another")
        if model.distil and model.distil.int8:
            kind = self.models[model.distil.teacher].kind
            if not kind_named(kind).quantise:
                raise ValueError(f"models.{name}.distil.int8: a {kind} model cannot be quantised; leave it out")


def _require(key: str, names: tuple[str, ...] | list[str], allowed: tuple[str, ...]) -> None:
    for name in names:
        if name not in allowed:
            why = (
                "is held out, and nothing may train on it"
                if name in (*sources.HELD_OUT, *marked.HELD_OUT)
                else "is not known here"
            )
            raise ValueError(f'{key}: "{name}" {why}; choose from: {", ".join(allowed) or "(nothing defined above)"}')
