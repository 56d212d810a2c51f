"""Where the word F of `paper`'s models is lost on weibo-dev: `python benchmarks/error_kinds.py [STORAGE]`.

An error is a stretch between two boundaries that gold and the model share, inside which they differ. A kind's cost is
how far F would rise if the model got every error of that kind right. Seeds are pooled.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl

from microseg.store.artifacts import Store
from microseg.store.runs import read_runs

MODELS = ("baseline", "joint", "joint-published")
RIGHT = "right"
KINDS = INFORMAL, SPLIT, JOINED, CROSSING = "at an informal word", "a word split", "words joined", "boundaries moved"


class Stretch(NamedTuple):
    kind: str
    gold: int  # words
    predicted: int


def stretches(gold: list[str], informal: list[bool], predicted: list[str]) -> Iterator[Stretch]:
    ours, theirs = ([0, *accumulate(map(len, words))] for words in (gold, predicted))
    for start, end in pairwise(sorted({*ours} & {*theirs})):
        flags, count = informal[ours.index(start) : ours.index(end)], theirs.index(end) - theirs.index(start)
        if len(flags) == count == 1:
            kind = RIGHT
        else:
            kind = INFORMAL if any(flags) else SPLIT if len(flags) == 1 else JOINED if count == 1 else CROSSING
        yield Stretch(kind, len(flags), count)


def f_with_right(found: Counter[Stretch], kind: str) -> float:
    """Word F, were every stretch of this kind cut as gold has it."""
    right = sum(n * each.gold for each, n in found.items() if each.kind in (RIGHT, kind))
    words = sum(n * (each.gold + (each.gold if each.kind == kind else each.predicted)) for each, n in found.items())
    return 200 * right / words


def main(storage: str = "storage") -> None:
    run = [run for run in read_runs(Path(storage)) if run.recipe == "paper" and not run.error][-1]
    print("| model | word F |", " | ".join(KINDS), "|\n|---|--:|" + "--:|" * len(KINDS))
    for model in MODELS:
        stages = (stage for stage in run.stages if stage.name.startswith(f"evaluate-{model}-seed"))
        files = [Store(Path(storage)).artifacts / stage.artifact / "predictions.parquet" for stage in stages]
        dev = pl.scan_parquet(files).filter(set="weibo-dev").select("gold_words", "gold_informal", "predicted_words")
        found = Counter(stretch for row in dev.collect().rows() for stretch in stretches(*row))
        f = f_with_right(found, RIGHT)
        print(f"| {model} | {f:.2f} |", " | ".join(f"{f_with_right(found, kind) - f:.2f}" for kind in KINDS), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
