"""Everything that the fast model learns from, as one text with a target and a weight for each character."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from microseg.corpus.schema import character_labels
from microseg.models.inputs import Training, read_sentences
from microseg.runtime.folding import fold
from microseg.runtime.kernel.adagrad import Floats, Ints
from microseg.runtime.kernel.buckets import LANES

MARGIN = LANES  # spaces on each side of a sentence, so that no row of weights reaches the next one


@dataclass(frozen=True)
class Lessons:
    text: str
    spans: npt.NDArray[np.int64]  # [sentences, 2], margins included
    standards: Ints  # [sentences]
    boundary: Floats  # that a word starts here
    informal: Floats  # that this character is in an informal word
    weights: Floats  # of the gap before this character
    word_weights: Floats  # of this character's word; 0 where the words are not known
    rehearsed: npt.NDArray[np.bool_]  # where the base model's own answer is the target, for the gap
    word_rehearsed: npt.NDArray[np.bool_]  # and for the word


def gather_lessons(data: Training, answer_weight: float, rehearse: Collection[str], known: Collection[str]) -> Lessons:
    """In the `rehearse` sources, only informal words outside `known` teach anything new."""
    parts = [_gold(read_sentences(data), rehearse, known)]
    parts += [_taught(pl.read_parquet(labels.path, glob=False), labels.weight) for labels in data.labels]
    parts += [_answered(pl.read_parquet(path, glob=False), answer_weight) for path in data.answers]
    sentences = pl.concat([sentences for sentences, _ in parts])
    lengths = sentences["text"].str.len_chars().to_numpy().astype(np.int64)
    ends = np.cumsum(lengths + 2 * MARGIN)
    starts = ends - lengths - 2 * MARGIN
    positions = np.arange(lengths.sum()) + np.repeat(starts + MARGIN - (np.cumsum(lengths) - lengths), lengths)

    def spread(name: str, dtype: Any = np.float32) -> Any:
        values = np.zeros(ends[-1], dtype)
        values[positions] = np.concatenate([characters[name].astype(dtype) for _, characters in parts])
        return values

    rehearsed = spread("rehearsed", np.bool_)
    boundary, weights = spread("boundary"), spread("weights")
    boundary[starts + MARGIN] = boundary[ends - MARGIN] = 1
    weights[starts + MARGIN] = 0
    names = ["", *sorted(set(sentences["standard"]) - {""})]
    return Lessons(
        text=(" " * MARGIN + sentences["text"] + " " * MARGIN).str.join().item(),
        spans=np.stack([starts, ends], 1),
        standards=sentences["standard"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32),
        boundary=boundary,
        informal=spread("informal"),
        weights=weights,
        word_weights=spread("word_weights"),
        rehearsed=rehearsed & np.roll(rehearsed, 1),  # a new word teaches the gap after it too
        word_rehearsed=rehearsed,
    )


Part = tuple[pl.DataFrame, dict[str, npt.NDArray[Any]]]  # text and standard; and arrays over the characters


def _gold(sentences: pl.DataFrame, rehearse: Collection[str], known: Collection[str]) -> Part:
    lengths = sentences["text"].str.len_chars().to_numpy()
    starts, informal = character_labels(sentences)
    words = sentences["words"].explode()
    new = [word for word in words.filter(sentences["informal"].explode()).unique() if fold(word) not in known]
    is_new = informal & np.repeat(words.is_in(new).to_numpy(), words.str.len_chars().to_numpy())
    weights = np.repeat(sentences["weight"].to_numpy(), lengths)
    rehearsed = np.repeat(sentences["source"].is_in(list(rehearse)).to_numpy(), lengths) & ~is_new
    characters = {"boundary": starts, "informal": informal, "weights": weights, "word_weights": weights}
    return sentences.select("text", "standard"), characters | {"rehearsed": rehearsed}


def _taught(labels: pl.DataFrame, weight: float) -> Part:
    characters = {name: labels[name].explode().to_numpy() / np.float32(255) for name in ("boundary", "informal")}
    weights = np.full(len(characters["boundary"]), weight, np.float32)
    characters |= {"weights": weights, "word_weights": weights, "rehearsed": np.zeros(len(weights), np.bool_)}
    return labels.select("text", standard=pl.lit("")), characters


def _answered(answers: pl.DataFrame, weight: float) -> Part:
    texts = answers.select("text").unique(maintain_order=True).with_columns(length=pl.col("text").str.len_chars())
    answers = answers.join(texts.with_columns(first=pl.col("length").cum_sum() - pl.col("length")), on="text")
    names = ("boundary", "informal", "weights", "word_weights", "rehearsed")
    characters = {name: np.zeros(int(texts["length"].sum()), np.float32) for name in names}
    positions = (answers["first"] + answers["gap"]).to_numpy()
    characters["boundary"][positions], characters["weights"][positions] = answers["boundary"].to_numpy(), weight
    return texts.select("text", standard=pl.lit("")), characters
