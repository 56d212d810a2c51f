"""Active learning: which gaps to ask about, and the answers as a training source.

A gap's context is the two characters beside it, folded. No context is asked about twice.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from microseg.corpus.schema import character_labels
from microseg.errors import MicrosegError
from microseg.models.active.answers import read_answers
from microseg.runtime.folding import fold
from microseg.runtime.kernel.characters import FREE
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.protocol import Labels
from microseg.runtime.segmenter import Segmenter

Labeller = Callable[[Sequence[str]], list[Labels]]

ANSWERS = pl.Schema({"text": pl.String(), "gap": pl.Int64(), "boundary": pl.Boolean()})
MARGIN = 30  # the characters that a question keeps on each side of its gap


def context(text: str, gap: int) -> str:
    return fold(text[gap - 1 : gap + 1])


def gaps(texts: Sequence[str], label: Labeller) -> pl.DataFrame:
    """A row for each character: the `row` of its text, its index `gap`, and what is known of the gap before it."""
    lengths = np.array([len(text) for text in texts], np.int64)
    characters = pl.Series([fold("".join(texts))]).str.split("").explode().head(int(lengths.sum()))
    return pl.DataFrame(
        {
            "row": np.repeat(np.arange(len(texts)), lengths),
            "gap": np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths),
            "probability": np.concatenate([np.empty(0, np.float32), *(each.boundary for each in label(texts))]),
            "free": np.concatenate([np.empty(0, np.int8), *map(settled_gaps, texts)]) == FREE,
            "context": characters.shift() + characters,
        }
    )


def askable() -> pl.Expr:
    """Whitespace and the start of a text are boundaries already."""
    return (pl.col("gap") > 0) & ~pl.col("context").str.contains(r"[\s\x1c-\x1f]")


def least_certain(candidates: pl.DataFrame, count: int) -> pl.DataFrame:
    """The gaps whose probability is nearest one half, one for each context. Those that a rule decides never come."""
    return (
        candidates.filter("free", pl.col("probability").is_between(0, 1, closed="none"))
        .sort((pl.col("probability") - 0.5).abs(), maintain_order=True)
        .unique("context", keep="first", maintain_order=True)
        .head(count)
    )


def questions(posts: Iterable[pl.Series], label: Labeller, count: int, asked: Collection[str]) -> list[tuple[str, int]]:
    """The `count` least certain gaps in contexts not yet asked about, each in the stretch of text around it."""
    best = []
    for batch in posts:
        found = gaps(batch.to_list(), label).filter(askable(), ~pl.col("context").is_in(list(asked)))
        found = least_certain(found, count)
        best.append(found.with_columns(text=batch.gather(found["row"])))
        best = [least_certain(pl.concat(best), count)]
    return [_stretch(text, gap) for table in best for text, gap in table.select("text", "gap").iter_rows()]


def _stretch(text: str, gap: int) -> tuple[str, int]:
    """A model never reads across whitespace, so neither does an answer."""
    before, after = text[max(gap - MARGIN, 0) : gap], text[gap : gap + MARGIN]
    before, after = before.split()[-1], after.split()[0]
    return before + after, len(before)


def simulate(
    out: Path, *, model: Path, corpus: Path, share: float, choice: Literal["uncertain", "random"], seed: int
) -> None:
    """Write answers.parquet for a share of the corpus' gaps, with its gold segmentation answering."""
    if not 0 <= share <= 1:
        raise MicrosegError(f"the share of gaps to ask about is {share}; give one from 0 to 1")
    gold = pl.read_parquet(corpus, glob=False)
    candidates = gaps(gold["text"].to_list(), Segmenter.load(model).label)
    candidates = candidates.with_columns(boundary=character_labels(gold)[0]).filter(askable())
    count = round(share * candidates.height)
    if choice == "random":
        chosen = candidates[np.random.default_rng(seed).permutation(candidates.height)[:count]]
    elif (chosen := least_certain(candidates, count)).is_empty() and count:
        raise MicrosegError(f"{model}: this model is sure of every gap; choose with a kind that gives probabilities")
    chosen = chosen.sort("row", "gap")
    answers = chosen.select(gold["text"].gather(chosen["row"]), "gap", "boundary")
    answers.cast(ANSWERS).write_parquet(out / "answers.parquet")


def collect(out: Path, *, file: Path) -> None:
    """Write answers.parquet from the file that `microseg annotate` keeps."""
    answers = [tuple(answer) for answer in read_answers(file) if answer.boundary is not None]
    pl.DataFrame(answers, ANSWERS, orient="row").write_parquet(out / "answers.parquet")
