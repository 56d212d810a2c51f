"""Pretrained vectors for characters, bigrams and words.

They are trained as in word2vec. A word's vector helps to predict the words near it. A character's or bigram's
predicts the characters beside it and the word boundaries in and around it, which is what a segmenter needs to know.
The last entries of each vector are not trained here: they are its counts in jieba's lexicon.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import Field, NonNegativeInt, PositiveInt
from safetensors.numpy import load_file, save_file

from microseg.errors import MicrosegError
from microseg.models.neural.lexicon_facts import UNIT_FACTS, WORD_FACTS, spelled_lexicon, unit_facts, word_facts
from microseg.models.neural.vocabulary import EDGE, LONGEST_WORD, Vocabulary, spelling
from microseg.progress import progress
from microseg.runtime.folding import code_points, fold
from microseg.runtime.kernel.word2vec import Ids, Vectors, Word2Vec
from microseg.settings import StrictSettings

SIZE = 50
SCALE = 0.3  # the root mean square of the trained entries
UNIT_RATE, WORD_RATE = 0.1, 0.025  # at the start; each falls to 0
OFFSETS = np.array([-2, -1, 1, 2])  # of the words that predict a word
COMMON = 0.001  # a word with more than about this share of the text is often skipped


class Settings(StrictSettings):
    epochs: PositiveInt = 5
    min_count: PositiveInt = 3
    occurrences: PositiveInt = 30  # of each character and bigram, at most this many are learned from
    lexicon: NonNegativeInt = 100_000  # this many of jieba's commonest words are known even if no text has them
    sentences: int | None = Field(None, gt=0)  # at most this many from each table


class Embeddings(NamedTuple):
    vocabulary: Vocabulary
    units: Vectors  # [units, SIZE]
    words: Vectors  # [words, SIZE]


def embed(out: Path, *, corpora: Sequence[Path], texts: Sequence[Path], settings: Settings, seed: int) -> None:
    """Learn from corpus tables, and from tables of raw `text`, which jieba cuts."""
    known = spelled_lexicon()
    with progress("embeddings", 3) as advance:
        lines = (spelling(EDGE.join(words)) for words in _read(corpora, texts, settings.sentences, seed) if words)
        sentences = pl.Series("word", list(lines), pl.String).str.split(EDGE)
        if sentences.is_empty():
            raise MicrosegError("the embeddings have no text to learn from; name a corpus in the recipe")
        listed = [word for word in known["word"].head(settings.lexicon) if len(word) <= LONGEST_WORD]
        advance(1)
        alone = pl.Series("word", listed, pl.String).str.split(EDGE)
        units, unit_vectors = _embed_units(pl.concat([sentences, *[alone] * settings.min_count]), settings, seed)
        advance(1)
        words, word_vectors = _embed_words(sentences, listed, settings, seed)
    Vocabulary(units, words).save(out)
    vectors = {
        "units": np.hstack([unit_vectors, unit_facts(units, known)]),
        "words": np.hstack([word_vectors, word_facts(words, known)]),
    }
    save_file(vectors, out / "vectors.safetensors")


def read_embeddings(folder: Path) -> Embeddings:
    return Embeddings(Vocabulary.load(folder), **load_file(folder / "vectors.safetensors"))


def _read(corpora: Sequence[Path], texts: Sequence[Path], limit: int | None, seed: int) -> Iterator[list[str]]:
    def column(path: Path, name: str) -> pl.Series:
        values = pl.read_parquet(path, columns=[name], glob=False)[name].drop_nulls().unique(maintain_order=True)
        return values.gather(np.random.default_rng(seed).permutation(len(values))[:limit])

    for path in corpora:
        yield from column(path, "words").to_list()
    if texts:
        import jieba

        cutter = jieba.Tokenizer()  # filled by hand, or jieba would log and leave a cache file
        cutter.FREQ, cutter.total = cutter.gen_pfdict(cutter.get_dict_file())
        cutter.initialized = True
        for text in chain.from_iterable(column(path, "text") for path in texts):
            yield [word for word in cutter.cut(fold(text)) if not word.isspace()]


def _contexts(sentences: pl.Series, settings: Settings, seed: int) -> tuple[list[str], Ids, Ids]:
    """The frequent units, and examples from a sample of their occurrences: a unit's number, and a context's."""
    words = sentences.to_frame().select(pl.concat_list(pl.all(), pl.lit(EDGE))).to_series().explode()
    text = 2 * EDGE + words.str.join().item() + 2 * EDGE
    codes, starts = code_points(text).astype(np.int64), np.zeros(len(text), np.int64)
    starts[:2] = starts[-2:] = 1
    starts[2 + words.str.len_chars().cast(pl.Int64).cum_sum().shift(fill_value=0).to_numpy()] = 1
    rng = np.random.default_rng(seed)
    places = pl.Series("place", 1 + rng.permutation(len(text) - 3))

    def sampled(n: int) -> pl.DataFrame:
        unit = codes[places] if n == 1 else codes[places] << 32 | codes[places + 1]
        groups = pl.DataFrame([places, pl.Series("unit", unit)]).group_by("unit", maintain_order=True)
        frequent = groups.agg(pl.len(), pl.col("place").head(settings.occurrences))
        return frequent.filter(pl.col("len") >= settings.min_count).select("place", n=pl.lit(n, pl.Int64))

    table = pl.concat(map(sampled, (1, 2))).sample(fraction=1, shuffle=True, seed=seed)
    units = [text[place : place + n] for place, n in table.select(pl.col("place").list.first(), "n").iter_rows()]
    numbers, at, n = (column.to_numpy() for column in table.with_row_index().explode("place").cast(pl.Int64))
    cuts = n << 3 | starts[at] << 2 | starts[at + 1] << 1 | starts[at + n]
    left, right = codes[at - 1] << 1 | starts[at], codes[at + n] << 1 | starts[at + n]
    contexts = pl.Series((3 * np.stack([cuts, left, right], 1) + np.arange(3)).flatten())
    return units, np.repeat(numbers, 3).astype(np.int32), _numbered(contexts, contexts)


def _embed_units(sentences: pl.Series, settings: Settings, seed: int) -> tuple[list[str], Vectors]:
    """Skip-gram, from each unit to each of its contexts."""
    units, numbers, contexts = _contexts(sentences, settings, seed)
    if not units:
        return [], np.zeros((0, SIZE - UNIT_FACTS), np.float32)
    model = Word2Vec(len(units), SIZE - UNIT_FACTS, np.bincount(contexts), np.random.default_rng(seed))
    for rates in pairwise(np.linspace(UNIT_RATE, 0, settings.epochs + 1)):
        model.learn(numbers.reshape(-1, 1), contexts, *rates)
    return units, _scaled(model.vectors)


def _embed_words(sentences: pl.Series, listed: list[str], settings: Settings, seed: int) -> tuple[list[str], Vectors]:
    """The frequent words, and then the other `listed` ones, which share the vector of all rare words."""
    frequent = sentences.explode().value_counts().filter(pl.col("count") >= settings.min_count)["word"].sort()
    vectors = learn_word_vectors(sentences, frequent, size=SIZE - WORD_FACTS, epochs=settings.epochs, seed=seed)
    words = list(dict.fromkeys([*frequent, *listed]))
    return words, _scaled(vectors)[np.arange(len(words)).clip(max=len(frequent))]


def learn_word_vectors(sentences: pl.Series, vocabulary: pl.Series, *, size: int, epochs: int, seed: int) -> Vectors:
    """A vector for each word of the vocabulary, and then one for all other words. A continuous bag of words."""
    words = _numbered(sentences.explode(), vocabulary)
    sentence_of = np.repeat(np.arange(len(sentences), dtype=np.int32), sentences.list.len())
    counts, rng = np.bincount(words), np.random.default_rng(seed)
    rarity = COMMON * len(words) / counts[words]
    chance_to_keep = np.sqrt(rarity) + rarity
    model = Word2Vec(len(vocabulary) + 1, size, counts, rng)
    for rates in pairwise(np.linspace(WORD_RATE, 0, epochs + 1)):
        kept = rng.random(len(words)) < chance_to_keep
        model.learn(_neighbours(words[kept], sentence_of[kept], rng), words[kept], *rates)
    return model.vectors


def _numbered(values: pl.Series, known: pl.Series) -> Ids:
    """Each value's place among the distinct known ones. All other values share the next number."""
    known = known.unique(maintain_order=True)
    return values.replace_strict(known, np.arange(len(known)), default=len(known)).to_numpy().astype(np.int32)


def _neighbours(words: Ids, sentence_of: Ids, rng: np.random.Generator) -> Ids:
    """[words, OFFSETS]: the words of the same sentence within a random reach, or -1. So nearer words count more."""
    reach = rng.integers(1, OFFSETS.max(), len(words), endpoint=True)
    neighbours = np.empty((len(words), len(OFFSETS)), np.int32)
    for column, offset in enumerate(OFFSETS):
        is_near = (np.roll(sentence_of, -offset) == sentence_of) & (abs(offset) <= reach)
        neighbours[:, column] = np.where(is_near, np.roll(words, -offset), -1)
    return neighbours


def _scaled(vectors: Vectors) -> Vectors:
    return vectors * np.float32(SCALE / np.sqrt(np.square(vectors).mean()))
