"""The fast model: two linear heads, one for gaps and one for informal words, trained into the kernel's tables."""

from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field
from pypinyin import lazy_pinyin

from microseg.corpus.sources import SourceName
from microseg.models.fast.candidates import ORDINARY_BAND, groups_of, known_words, ngram_candidates, word_candidates
from microseg.models.fast.features import FIRST_NGRAM, SIZES, gap_features, word_features
from microseg.models.fast.hash_tables import extend_table, fill_table
from microseg.models.fast.lessons import Lessons, gather_lessons
from microseg.models.fast.linear import Linear
from microseg.models.inputs import Training
from microseg.models.kinds import Kind
from microseg.models.losses import write_losses
from microseg.pairs.schema import PairKind
from microseg.progress import progress
from microseg.runtime.engines import CompiledModel
from microseg.runtime.folding import BMP, fold, fold_table
from microseg.runtime.glossary import Glossary
from microseg.runtime.kernel import gaps, informal
from microseg.runtime.kernel.adagrad import Examples, Floats
from microseg.runtime.kernel.buckets import BUCKET, LANES, SCALE, sigmoid
from microseg.runtime.kernel.characters import FREE
from microseg.runtime.kernel.features import look_up, read
from microseg.runtime.kernel.tables import DIRECT, HASHED, Array, Tables
from microseg.settings import StrictSettings

# For each template: the next character, the shape, and n-grams of two, three and four characters.
GAP_TUNING = np.array([0.02, 0.02, 4, 4, 4], np.float32)  # from a base, what is general hardly moves
# For each key: the word, its sound, its first and last character, its shape, and then its context.
WORD_DROPOUT = np.array([0.05, 0.05, 0, 0, 0, *[0.2] * informal.CONTEXT_COUNT], np.float32)
WORD_TUNING = np.array([10, 0.02, 0.02, 0.02, 0.02, *[1] * informal.CONTEXT_COUNT], np.float32)


class Settings(StrictSettings):
    epochs: int = Field(4, ge=1)
    learning_rate: float = Field(0.25, gt=0)
    word_epochs: int = Field(4, ge=1)  # the two above are for gaps, and these for informal words
    word_rate: float = Field(0.25, gt=0)
    ngram_buckets: int = Field(280_000, ge=1, le=1 << 24)  # of 32 bytes and four entries
    word_buckets: int = Field(70_000, ge=1, le=1 << 24)
    lexicon: bool = True
    informal_weight: float = Field(2.0, gt=0)  # of an informal word against a formal one, in the loss
    caution: float = Field(1.2, ge=0)  # logits against flagging a dictionary form that is also an ordinary word
    answer_weight: float = Field(5.0, gt=0)
    rehearse: tuple[SourceName, ...] = ()  # with a base: sources that teach only the pairs that are new to it
    reteach: tuple[PairKind, ...] = ()  # ...and the plain forms of these kinds, and those that only labelled text has


def fit(out: Path, data: Training, settings: Settings) -> None:
    tables = Tables.load(data.base) if data.base else _blank()
    pairs = (
        pl.read_parquet(data.pairs, glob=False)
        if data.pairs
        else pl.DataFrame(schema={"informal": str, "ordinary": bool})
    )
    learned = _learned(Glossary.load(data.base), pairs, settings.reteach) if data.base else set()
    known = known_words(tables, pairs.clear() if data.base else pairs, settings.lexicon and not data.base)

    def lessons(data: Training) -> Lessons:
        return gather_lessons(data, settings.answer_weight, settings.rehearse if data.base else (), learned)

    arrays, losses = _fit_gaps(tables, lessons(data), known, data, settings)
    natural = data.model_copy(update={"labels": tuple(labels for labels in data.labels if not labels.varied)})
    for_words = settings.model_copy(update={"epochs": settings.word_epochs, "learning_rate": settings.word_rate})
    arrays["words"] = _fit_words(tables, lessons(natural), known, data, for_words)
    Tables(tables.arrays | arrays).save(out)
    write_losses(out, losses)


def load(folder: Path) -> CompiledModel:
    return CompiledModel(Tables.load(folder))


def _learned(base: Glossary, pairs: pl.DataFrame, reteach: tuple[str, ...]) -> set[str]:
    """The informal forms that rehearsal leaves as the base has them."""
    if reteach:
        again = pairs.filter(~pl.col("ordinary"), pl.col("kind").is_in(reteach))
        return set(base.listed) - set(map(fold, again["informal"]))
    return set(base.listed) | (set(base.priors) - set(map(fold, pairs["informal"])))


def _blank() -> Tables:
    arrays: dict[str, Array] = {name: np.zeros(size, dtype) for name, (dtype, size) in DIRECT.items()}
    old, new = np.array(list(fold_table().items())).T
    arrays["fold"][old] = (new - old).astype(np.int16)
    han = range(0x4E00, 0xA000)
    syllables = lazy_pinyin([chr(code) for code in han], errors=lambda _: "?")
    arrays["sounds"][:0x80] = np.arange(0x80)
    arrays["sounds"][han] = 0x80 + np.unique(syllables, return_inverse=True)[1]
    return Tables(arrays | {name: np.zeros(1, BUCKET) for name in HASHED})


def _fit_gaps(
    tables: Tables, lessons: Lessons, known: pl.DataFrame, data: Training, settings: Settings
) -> tuple[dict[str, Array], list[float]]:
    reading = read(tables, lessons.text)
    taught = np.where(lessons.rehearsed, 0, lessons.weights)
    around = np.maximum.reduce([np.roll(taught, -offset) for offset in range(3)])
    candidates = ngram_candidates(reading, lessons.boundary, lessons.informal, around, known)
    table = _table(tables.arrays["ngrams"], candidates, settings.ngram_buckets, data)
    short = known.filter(pl.col("size").is_in(list(SIZES)))
    hashes = np.choose(
        short["size"].to_numpy() - 2, [gaps.ngram_hash(short["four"].to_numpy(), size) for size in SIZES]
    )
    groups = np.concatenate([np.full((FIRST_NGRAM, 2), -1, np.int32), groups_of(table, hashes, short)])
    direct = np.concatenate([tables.arrays["characters"], tables.arrays["shapes"]]).view(np.int8).reshape(-1, 8)
    start = np.concatenate([direct[:, :LANES], table["weights"].reshape(-1, LANES)]) / np.float32(SCALE)

    model = Linear(start, groups, lessons.standards.max() + 1)
    weights = lessons.weights * (reading.gaps == FREE)
    examples = Examples(
        gap_features(reading, table), lessons.boundary, weights, lessons.spans, lessons.standards, gaps.FIRST_LANE
    )
    losses = _learn(model, examples, lessons.rehearsed, GAP_TUNING, 0 * GAP_TUNING, data, settings, "gaps")

    compiled = model.compiled()
    table["weights"] = compiled[FIRST_NGRAM:].reshape(table["weights"].shape)
    packed = np.pad(compiled[:FIRST_NGRAM], ((0, 0), (0, 8 - LANES))).view(np.int64)[:, 0]
    return {"characters": packed[:BMP], "shapes": packed[BMP:], "ngrams": table}, losses


def _fit_words(tables: Tables, lessons: Lessons, known: pl.DataFrame, data: Training, settings: Settings) -> Array:
    starts = np.flatnonzero((lessons.boundary > 0.5) | (lessons.word_weights == 0))
    reading = read(tables, lessons.text, starts)
    targets = (np.add.reduceat(lessons.informal, starts) / np.diff(starts, append=len(lessons.text))).astype(np.float32)
    weights = lessons.word_weights[starts]
    rehearsed = lessons.word_rehearsed[starts]
    candidates = word_candidates(reading, starts, targets, weights * ~rehearsed, known)
    table = _table(tables.arrays["words"], candidates, settings.word_buckets, data)
    start = table["weights"].reshape(-1, LANES) / np.float32(SCALE)
    model = Linear(start, groups_of(table, known["word_hash"].to_numpy(), known))
    features = word_features(reading, starts, np.flatnonzero(weights), table)
    weights = weights * (1 + (settings.informal_weight - 1) * targets * ~rehearsed)
    if data.base:  # or a new word's neighbours, such as 的, would learn to expect slang beside them
        model.hold_all_but(features[~rehearsed])
    spans = np.searchsorted(starts, lessons.spans)
    examples = Examples(features, targets, weights, spans, np.zeros_like(lessons.standards), informal.FIRST_LANE)
    _learn(model, examples, rehearsed, WORD_TUNING, WORD_DROPOUT, data, settings, "informal words")
    ordinary = np.unique(look_up(table, known.filter(band=ORDINARY_BAND)["word_hash"].to_numpy())[0])
    model.weights[ordinary[ordinary >= 0], -informal.FIRST_LANE] -= settings.caution
    table["weights"] = model.compiled().reshape(table["weights"].shape)
    return table


def _table(base: Array, candidates: pl.DataFrame, buckets: int, data: Training) -> Array:
    return extend_table(base, candidates) if data.base else fill_table(candidates, buckets)


def _learn(
    model: Linear,
    examples: Examples,
    rehearsed: Array,
    tuning: Floats,
    dropout: Floats,
    data: Training,
    settings: Settings,
    label: str,
) -> list[float]:
    rates = np.full_like(tuning, settings.learning_rate)
    if data.base:
        rates, dropout = rates * tuning, np.zeros_like(dropout)
        examples = examples._replace(targets=np.where(rehearsed, sigmoid(model.scores(examples)), examples.targets))
    rng, losses = np.random.default_rng(data.seed), []
    with progress(f"learning {label}", settings.epochs * len(examples.spans)) as advance:
        for _ in range(settings.epochs):
            for order in np.array_split(rng.permutation(len(examples.spans)), min(10, len(examples.spans))):
                losses.append(model.learn(examples, order, rates, dropout, int(rng.integers(2**31))))
                advance(len(order))
    return losses


KIND = Kind(
    Settings,
    fit,
    load,
    takes=("a base model", "a teacher's labels", "answers", "several word standards"),
    gives_probabilities=True,
    needs_spans=True,
)
