"""Pretrained vectors for characters, bigrams and words.

They are trained as in word2vec. A word's vector helps to predict the words near it. A character's or bigram's
predicts the characters beside it and the word boundaries in and around it, which is what a segmenter needs to know.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import Field, NonNegativeInt, PositiveInt
from safetensors.numpy import load_file, save_file

from microseg.corpus.lexicon import lexicon
from microseg.errors import MicrosegError
from microseg.models.neural.vocabulary import EDGE, LONGEST_WORD, Vocabulary, spelling
from microseg.progress import progress
from microseg.runtime.folding import fold
from microseg.runtime.kernel.word2vec import Ids, Vectors, Word2Vec
from microseg.settings import StrictSettings

SIZE = 50
SCALE = 0.3  # the root mean square of the stored vectors' entries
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
    words: Vectors  # [at most words, SIZE]; the words past the last row share that row


def embed(out: Path, *, corpora: Sequence[Path], texts: Sequence[Path], settings: Settings, seed: int) -> None:
    """Learn from corpus tables, and from tables of raw `text`, which jieba cuts."""
    common = lexicon().sort("count", descending=True, maintain_order=True)["word"].head(settings.lexicon)
    with progress("embeddings", 3) as advance:
        sentences = [list(map(spelling, words)) for words in _read(corpora, texts, settings.sentences, seed) if words]
        if not sentences:
            raise MicrosegError("the embeddings have no text to learn from; name a corpus in the recipe")
        listed = [word for word in dict.fromkeys(map(spelling, common)) if len(word) <= LONGEST_WORD]
        advance(1)
        units, unit_vectors = _embed_units(sentences + [[word] for word in listed] * settings.min_count, settings, seed)
        advance(1)
        words, word_vectors = _embed_words(sentences, settings, seed)
    Vocabulary(units, list(dict.fromkeys([*words, *listed]))).save(out)
    save_file({"units": _scaled(unit_vectors), "words": _scaled(word_vectors)}, out / "vectors.safetensors")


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


def _contexts(sentences: list[list[str]], settings: Settings, seed: int) -> pl.DataFrame:
    """Each frequent `unit`, with `contexts` from a sample of its occurrences."""
    words = [EDGE, *chain.from_iterable([*sentence, EDGE] for sentence in sentences)]
    lengths = np.fromiter(map(len, words), np.int64)
    starts = np.zeros(lengths.sum(), np.uint8)
    starts[np.cumsum(lengths) - lengths] = 1
    table = pl.DataFrame({"character": pl.Series(words).str.split("").explode(), "start": starts}).lazy()
    order = pl.Series("order", np.random.default_rng(seed).permutation(len(starts)))

    def at(name: str, offset: int) -> pl.Expr:
        return pl.col(name).shift(-offset).cast(pl.String).fill_null(EDGE)

    def contexts(n: int) -> pl.LazyFrame:
        return (
            table.select(
                order,
                unit=pl.concat_str(at("character", offset) for offset in range(n)),
                cuts=pl.concat_str(pl.lit("="), *(at("start", offset) for offset in range(n + 1))),
                left=pl.concat_str(pl.lit("<"), at("character", -1), at("start", 0)),
                right=pl.concat_str(pl.lit(">"), at("character", n), at("start", n)),
            )
            .filter(pl.len().over("unit") >= settings.min_count)
            .filter(pl.col("order").rank("ordinal").over("unit") <= settings.occurrences)
            .group_by("unit", maintain_order=True)
            .agg(contexts=pl.concat_list("cuts", "left", "right").explode())
        )

    return pl.concat(contexts(n).collect() for n in (1, 2)).sample(fraction=1, shuffle=True, seed=seed)


def _embed_units(sentences: list[list[str]], settings: Settings, seed: int) -> tuple[list[str], Vectors]:
    """Skip-gram, from each unit to each of its contexts."""
    table = _contexts(sentences, settings, seed)
    if table.is_empty():
        return [], np.zeros((0, SIZE), np.float32)
    pairs = table.with_row_index().select("index", "contexts").explode("contexts")
    units, contexts = pairs["index"].to_numpy().astype(np.int32), _numbered(pairs["contexts"], pairs["contexts"])
    model = Word2Vec(len(table), SIZE, np.bincount(contexts), np.random.default_rng(seed))
    for rates in pairwise(np.linspace(UNIT_RATE, 0, settings.epochs + 1)):
        model.learn(units.reshape(-1, 1), contexts, *rates)
    return table["unit"].to_list(), model.vectors


def _embed_words(sentences: list[list[str]], settings: Settings, seed: int) -> tuple[list[str], Vectors]:
    words = pl.Series("word", sentences, pl.List(pl.String))
    frequent = words.explode().value_counts().filter(pl.col("count") >= settings.min_count)["word"].sort()
    return frequent.to_list(), learn_word_vectors(words, frequent, size=SIZE, epochs=settings.epochs, seed=seed)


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
    return vectors * np.float32(SCALE / np.sqrt(np.square(vectors).mean())) if len(vectors) else vectors
