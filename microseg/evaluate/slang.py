"""Scoring flags and rewrites on real posts in which every informal word was marked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from microseg.corpus.marked import INFORMAL_LABELS, UNSURE_LABELS
from microseg.evaluate.metrics import percent
from microseg.evaluate.stage import ScoreLabel
from microseg.runtime.folding import fold
from microseg.runtime.segmenter import Segmenter
from microseg.runtime.token import Token

SPANS = pl.Schema({"passage": pl.String(), "start": pl.Int64(), "end": pl.Int64(), "given": pl.String()})


def evaluate_slang(out: Path, *, model: Path, label: ScoreLabel, sets: Mapping[str, Path]) -> None:
    """Write slang.parquet, with a row of figures for each set."""
    segmenter = Segmenter.load(model)
    rows = [
        {"set": name, "model": label.model, **slang_scores(segmenter, pl.read_parquet(path, glob=False))}
        for name, path in sets.items()
    ]
    pl.DataFrame(rows).write_parquet(out / "slang.parquet")


def slang_scores(segmenter: Segmenter, marks: pl.DataFrame) -> dict[str, float]:
    """Percentages, and the counts behind them. Whatever overlaps a borderline word counts neither way."""
    flags, rewrites = judged(segmenter, marks)
    informal = marks.filter(pl.col("label").is_in(INFORMAL_LABELS))
    forms = informal.select(pl.col("text").str.slice(pl.col("start"), pl.col("end") - pl.col("start"))).to_series()
    found = flags.filter("right").select("passage", "mark_start").n_unique()
    return {
        "rewrites": rewrites.height,
        "rewrite_precision": percent(rewrites["right"].sum(), rewrites.height),
        "flags": flags.height,
        "flag_precision": percent(flags["right"].sum(), flags.height),
        "informal_words": informal.height,
        "found": percent(found, informal.height),
        "in_dictionary": percent(sum(fold(form) in segmenter.glossary.listed for form in forms), informal.height),
    }


def judged(segmenter: Segmenter, marks: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The flags and the rewrites that count, each with whether it is `right`.

    Readers differ on a word's extent (姑凉 or 小姑凉), so a flag is right if it holds a marked word or lies inside one.
    A rewrite is right if the post then reads as it does with one of that mark's formal forms.
    """
    passages, texts = marks.select("passage", "text").unique(maintain_order=True)
    flagged = [[token for token in tokens if token.informal] for tokens in segmenter.tokenize_many(texts.to_list())]
    flags = _beside_marks(passages, flagged, marks).with_columns(right=pl.col("label").is_not_null())
    rewrites = _beside_marks(passages, list(map(segmenter.rewrites, texts)), marks)
    is_right = pl.Series(map(_reads_as_marked, rewrites.iter_rows(named=True)), dtype=pl.Boolean)
    return flags, rewrites.with_columns(right=is_right)


def _reads_as_marked(row: dict[str, Any]) -> bool:
    def with_replaced(start: int, end: int, formal: str) -> str:
        return fold(row["text"][:start] + formal + row["text"][end:])

    formals = row["formal"].split("|") if row["formal"] else []
    accepted = [with_replaced(row["mark_start"], row["mark_end"], formal) for formal in formals]
    return bool(accepted) and with_replaced(row["start"], row["end"], row["given"]) in accepted


def _beside_marks(passages: pl.Series, tokens: Sequence[Sequence[Token]], marks: pl.DataFrame) -> pl.DataFrame:
    """Each token that counts, with the columns of the informal mark that it holds or lies inside, or nulls."""
    rows = [(passage, t.start, t.end, t.formal) for passage, each in zip(passages, tokens, strict=True) for t in each]
    spans, where = pl.DataFrame(rows, SPANS, orient="row"), ["passage", "start", "end"]
    start, end, mark_start, mark_end = map(pl.col, ("start", "end", "mark_start", "mark_end"))
    named = marks.select("passage", "text", "label", "formal", mark_start="start", mark_end="end")
    overlapping = spans.select(where).join(named, on="passage").filter(start < mark_end, end > mark_start)
    borderline = overlapping.filter(pl.col("label").is_in(UNSURE_LABELS))
    is_nested = (start - mark_start) * (end - mark_end) <= 0
    informal = overlapping.filter(is_nested, pl.col("label").is_in(INFORMAL_LABELS)).sort("mark_start")
    return spans.join(borderline, on=where, how="anti").join(informal.unique(where, keep="first"), on=where, how="left")
