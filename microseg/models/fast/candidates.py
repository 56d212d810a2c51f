"""The n-grams that deserve an entry in the gap head's table, and the groups that they share weights with."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from microseg.corpus.lexicon import lexicon
from microseg.models.fast.hash_tables import tally
from microseg.models.fast.training_text import Targets
from microseg.runtime.kernel.adagrad import Floats, Ints
from microseg.runtime.kernel.features import Hashes, Reading, look_up, read
from microseg.runtime.kernel.gaps import LONGEST_NGRAM, ngram_hash
from microseg.runtime.kernel.tables import Array, Tables

SIZES = range(2, LONGEST_NGRAM + 1)

# A priority is about its number of uses. A longer n-gram that is no word adds little to its bigrams.
AS_NGRAM = {2: 1.0, 3: 0.25, 4: 0.05}
AS_WORD, INSIDE_INFORMAL_WORD, AS_DICTIONARY_FORM = 2.0, 2.0, 20.0
AROUND_A_FORM = 0.7  # so a context must come twice
AS_IDIOM = 4.0  # beside its count: an idiom is rare, but is always one word
LEAST_PRIORITY = 1.2
SLANG_BAND, ORDINARY_BAND = -1, -2  # for dictionary forms, in place of a band of frequency


def known_words(tables: Tables, pairs: pl.DataFrame, use_lexicon: bool) -> pl.DataFrame:
    """The n-grams that are words of the lexicon or the dictionary: four, size, priority, and two group numbers."""
    words = lexicon() if use_lexicon else lexicon().clear()
    priority = 0.9 + pl.col("count").log10() + AS_IDIOM * (pl.col("tag") == "i")
    standard = words.select("word", "tag", band=pl.col("count").log(3).cast(pl.Int64), priority=priority)
    forms = pairs.select(
        word="informal",
        tag=pl.format("informal {}", "ordinary"),
        band=pl.when("ordinary").then(ORDINARY_BAND).otherwise(SLANG_BAND),
    )
    table = pl.concat([standard, forms.with_columns(priority=AS_DICTIONARY_FORM)], how="vertical_relaxed")
    table = table.with_columns(size=pl.col("word").str.len_chars()).filter(pl.col("size").is_in(list(SIZES)))
    reading = read(tables, (table["word"] + " ").str.join().item())
    starts = ((table["size"] + 1).cum_sum() - table["size"] - 1).to_numpy()
    by_band, by_tag = (pl.struct("size", name).rank("dense").cast(pl.Int32) for name in ("band", "tag"))
    return table.with_columns(four=reading.fours[starts], by_band=by_band, by_tag=by_tag + by_band.max())


def taught_priorities(targets: Targets, need: Floats | float) -> Iterator[Floats]:
    """For each of SIZES, the priority that each position gives its n-gram. `need` scales each gap's weight."""
    taught = np.where(targets.rehearsed | (lesson_lengths(targets) > 0), 0, targets.weight * need)
    weights = np.maximum.reduce([np.roll(taught, -offset) for offset in range(3)])  # of the gaps at an n-gram's start
    for size in SIZES:
        is_word = targets.boundary * np.roll(targets.boundary, -size)
        for inside in range(1, size):
            is_word *= 1 - np.roll(targets.boundary, -inside)
        is_informal = np.minimum(targets.informal, np.roll(targets.informal, 1 - size))
        as_informal = np.minimum(weights * 4, 1) * INSIDE_INFORMAL_WORD * is_informal  # even at a low weight
        yield weights * (AS_NGRAM[size] + AS_WORD * is_word) + as_informal


def lesson_priorities(targets: Targets, need: Floats) -> Iterator[Floats]:
    """The same for the informal words taught amid rehearsed text.

    Only n-grams that hold the whole word, or as much of it as they can, may learn it. So no other text's cut changes.
    """
    starts, ends = _lessons(targets)
    running_need = np.cumsum(need, dtype=np.float64)
    needs = np.minimum(running_need[ends] - running_need[starts - 1], 1)
    for size in SIZES:
        priority = np.zeros_like(need)
        spare = size - (ends - starts)
        for offset in range(size):
            holds = spare >= offset
            np.add.at(
                priority, starts[holds] - offset, (needs * np.where(spare, AROUND_A_FORM, AS_DICTIONARY_FORM))[holds]
            )
        for offset in range(1 - spare.min(initial=0) if size == LONGEST_NGRAM else 0):
            inside = (spare < 0) & (-spare >= offset)
            np.add.at(priority, starts[inside] + offset, needs[inside] * AS_DICTIONARY_FORM)
        yield priority


def ngram_candidates(reading: Reading, priorities: Sequence[Floats], known: pl.DataFrame) -> pl.DataFrame:
    """hash, priority, and whether a longer candidate `extends` it. A prefix ranks no lower than what it begins."""
    tables: list[pl.DataFrame] = []
    longer = pl.DataFrame(schema={"four": pl.UInt64, "priority": pl.Float64})
    for size, priority in zip(reversed(SIZES), reversed(priorities), strict=True):
        at = np.flatnonzero((priority > 0) & _has_text(reading.fours, size))
        listed = known.filter(size=size)
        fours = np.concatenate([reading.fours[at], listed["four"].to_numpy()])
        met = tally(ngram_hash(fours, size), np.concatenate([priority[at], listed["priority"].to_numpy()]), four=fours)
        met = met.filter(pl.col("priority") >= LEAST_PRIORITY).with_columns(extends=False)
        prefixes = longer.with_columns(hash=ngram_hash(longer["four"].to_numpy(), size), extends=True)
        both = pl.concat([met, prefixes], how="diagonal")
        tables.append(both.group_by("hash").agg(pl.max("priority"), pl.first("four"), pl.any("extends")))
        longer = tables[-1].select("four", "priority")
    return pl.concat(tables).drop("four")


def groups_of(table: Array, known: pl.DataFrame) -> Ints:
    """[entries, 2]: the groups of the entries that are known words, or -1. The dictionary overrules the lexicon."""
    groups = np.full((table["tags"].size, 2), -1, np.int32)
    for size in SIZES:
        words = known.filter(size=size)
        entries = look_up(table, ngram_hash(words["four"].to_numpy(), size))[0]
        groups[entries[entries >= 0]] = words.select("by_band", "by_tag").to_numpy()[entries >= 0]
    return groups


def lesson_lengths(targets: Targets) -> Ints:
    """For each gap in a lesson's word or at its edge, that word's length. Elsewhere 0."""
    (starts, ends), lengths = _lessons(targets), np.zeros_like(targets.lesson)
    for offset in range(targets.lesson.max(initial=0) + 1):
        reaches = starts + offset <= ends
        lengths[starts[reaches] + offset] = (ends - starts)[reaches]
    return lengths


def _lessons(targets: Targets) -> tuple[Array, Array]:
    starts = np.flatnonzero(targets.lesson)
    return starts, starts + targets.lesson[starts]


def _has_text(fours: Hashes, size: int) -> Array:
    """Whether an n-gram lies in one sentence, with at most a space at either end."""
    chars = fours.view(np.uint16).reshape(-1, 4)
    return (chars[:, 1 : size - 1] > 0).all(1) & (fours.astype(np.uint32) > 0)
