"""The n-grams and words that deserve an entry in the fast model, and the groups that they share weights with."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from microseg.corpus.lexicon import lexicon
from microseg.models.fast.features import SIZES, context_keys
from microseg.models.fast.hash_tables import tally
from microseg.runtime.kernel.adagrad import Floats, Ints
from microseg.runtime.kernel.features import Hashes, Reading, look_up, read
from microseg.runtime.kernel.gaps import ngram_hash
from microseg.runtime.kernel.informal import KEYS, WORD
from microseg.runtime.kernel.tables import Array, Tables

# A priority is about its number of uses. A longer n-gram that is no word adds little to its bigrams.
AS_NGRAM = {2: 1.0, 3: 0.25, 4: 0.05}
AS_WORD, AS_INFORMAL = 2.0, 20.0
LEAST_PRIORITY = 1.2
AS_IDIOM = 4.0  # beside its count: an idiom is rare, but is always one word
FEW_USES = 40
SLANG_BAND, ORDINARY_BAND = -1, -2  # for dictionary forms, in place of a band of frequency


def spelled(tables: Tables, words: Sequence[str]) -> tuple[Hashes, Hashes]:
    """For each word alone: its first four characters, packed, and its hash as a word."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    starts = np.cumsum(lengths + 1) - lengths - 1
    reading = read(tables, "".join(f"{word} " for word in words), np.stack([starts, starts + lengths], 1).ravel())
    return reading.fours[starts], reading.keys[::2, WORD]


def known_words(tables: Tables, pairs: pl.DataFrame, use_lexicon: bool) -> pl.DataFrame:
    """The lexicon and the dictionary: four, word_hash, size, priority, and two group numbers."""
    words = lexicon() if use_lexicon else lexicon().clear()
    priority = 0.9 + pl.col("count").log10() + AS_IDIOM * (pl.col("tag") == "i")
    standard = words.select("word", "tag", band=pl.col("count").log(3).cast(pl.Int64), priority=priority)
    forms = pairs.select(
        word="informal",
        tag=pl.format("informal {}", "ordinary"),
        band=pl.when("ordinary").then(ORDINARY_BAND).otherwise(SLANG_BAND),
    )
    table = pl.concat([standard, forms.with_columns(priority=AS_INFORMAL)], how="vertical_relaxed")
    fours, hashes = spelled(tables, table["word"].to_list())
    table = table.with_columns(four=fours, word_hash=hashes, size=pl.col("word").str.len_chars())
    by_band, by_tag = (
        pl.struct(pl.col("size").clip(0, 5), name).rank("dense").cast(pl.Int32) for name in ("band", "tag")
    )
    return table.with_columns(by_band=by_band, by_tag=by_tag + by_band.max())


def ngram_candidates(
    reading: Reading, boundary: Floats, informal: Floats, weights: Floats, known: pl.DataFrame
) -> pl.DataFrame:
    """hash, priority, extends. `weights` is each position's. A prefix has at least its n-gram's priority."""
    tables: list[pl.DataFrame] = []
    longer = pl.DataFrame(schema={"four": pl.UInt64, "priority": pl.Float64})
    for size in reversed(SIZES):
        is_word = boundary * np.roll(boundary, -size)
        for inside in range(1, size):
            is_word *= 1 - np.roll(boundary, -inside)
        within = np.minimum(informal, np.roll(informal, 1 - size))
        priority = weights * (AS_NGRAM[size] + AS_WORD * is_word) + (weights > 0) * AS_INFORMAL / 10 * within
        at = np.flatnonzero((priority > 0) & _has_text(reading.fours, size))
        listed = known.filter(pl.col("size") == size)
        fours = np.concatenate([reading.fours[at], listed["four"].to_numpy()])
        met = tally(ngram_hash(fours, size), np.concatenate([priority[at], listed["priority"].to_numpy()]), four=fours)
        prefixes = longer.with_columns(hash=ngram_hash(longer["four"].to_numpy(), size), extends=True)
        both = pl.concat(
            [met.filter(pl.col("priority") >= LEAST_PRIORITY).with_columns(extends=False), prefixes], how="diagonal"
        )
        tables.append(both.group_by("hash").agg(pl.max("priority"), pl.first("four"), pl.any("extends")))
        longer = tables[-1].select("four", "priority")
    return pl.concat(tables).drop("four")


def _has_text(fours: Hashes, size: int) -> Array:
    """Whether an n-gram lies in one sentence, with at most a space at either end."""
    chars = fours.view(np.uint16).reshape(-1, 4)
    return (chars[:, 1 : size - 1] > 0).all(1) & (fours.astype(np.uint32) > 0)


def word_candidates(
    reading: Reading, starts: Array, informal: Floats, weights: Floats, known: pl.DataFrame
) -> pl.DataFrame:
    """hash, priority, extends. A word gets keys with its context only if it is informal in just some uses."""
    uses = pl.DataFrame({"word": reading.keys[:, WORD], "informal": informal > 0.5})
    uses = uses.select(mixed=pl.col("informal").n_unique().over("word") > 1, alike=pl.len().over("word", "informal"))
    mixed = np.flatnonzero(uses["mixed"].to_numpy() & (weights > 0))
    # Each use of a rare sense deserves an entry; of 的, only the contexts that recur.
    rarity = np.minimum(1, FEW_USES / uses["alike"].to_numpy()[mixed]) ** 0.7
    keys = context_keys(reading, starts, mixed)
    hashes = np.concatenate([reading.keys[:, WORD], known["word_hash"].to_numpy()])
    tables = [
        tally(hashes, np.concatenate([weights * (1 + AS_INFORMAL * informal), known["priority"].to_numpy() / 2])),
        tally(keys.ravel(), np.repeat(weights[mixed] * rarity, keys.shape[1])),
        *(tally(reading.keys[:, key], weights * (0.2 + 2 * informal)) for key in KEYS if key != WORD),
    ]
    extends = pl.col("hash").is_in(pl.Series(np.unique(reading.keys[mixed, WORD])).implode())
    return pl.concat(tables).filter(pl.col("priority") >= LEAST_PRIORITY).with_columns(extends=extends)


def groups_of(table: Array, hashes: Hashes, known: pl.DataFrame) -> Ints:
    """[entries, 2]: the groups of the entries that are known words, or -1. The dictionary overrules the lexicon."""
    groups = np.full((table["tags"].size, 2), -1, np.int32)
    entries = look_up(table, hashes)[0]
    groups[entries[entries >= 0]] = known.select("by_band", "by_tag").to_numpy()[entries >= 0]
    return groups
