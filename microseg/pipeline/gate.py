"""The gate stage: whether a candidate is no worse than the models that it would replace."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypedDict

import polars as pl
from pydantic import Field

from microseg.evaluate.metrics import match_words, percent, score
from microseg.evaluate.stage import predict
from microseg.pairs.schema import folded
from microseg.pipeline.must_hold import broken_cases, read_cases, written
from microseg.runtime.card import CARD
from microseg.runtime.glossary import Glossary
from microseg.runtime.segmenter import Segmenter
from microseg.settings import StrictSettings

VERDICT = "verdict.json"
NAMES = {
    "f": "word F",
    "detection_f": "detection F",
    "normalization_recall": "normalisation recall",
    "false_flags": "the share of formal words flagged",
}
MOST_CASES = 10  # of the broken must-hold cases, so many are named
COUNTS = pl.List(pl.UInt8)  # Polars multiplies lists, but has no "and" for them

Margin = Annotated[float, Field(ge=0, le=100)]


class Margins(StrictSettings):
    """By how many points a candidate may be worse."""

    f: Margin = 0.3
    detection_f: Margin = 3.0
    normalization_recall: Margin = 3.0
    false_flags: Margin = 0.3


class Verdict(TypedDict):
    passed: bool
    faults: list[str]
    checks: list[dict[str, str | float | bool]]
    must_hold: int
    pairs_added: int
    pairs_removed: int
    sentences_changed: int


def judge(
    out: Path,
    *,
    candidate: Path,
    current: Path,
    base: Path,
    sets: Mapping[str, Path],
    must_hold: Sequence[Path],
    require: Literal["all", "no-worse"],
    margins: Margins,
    confirm_removal: bool = False,
) -> None:
    """Write verdict.json, and what differs from the current model: pairs.parquet and sentences.parquet.

    The base is fixed, so small losses cannot add up over many promotions. A current model of an older format than the
    base learned other informal words, so only its cuts are compared.
    """
    folders = {"candidate": candidate, "current": current, "base": base}
    loaded = {folder: Segmenter.load(folder) for folder in set(folders.values())}
    silenced = Glossary.load(candidate).silenced
    checks, changes = [], [_changed("", *[predict(loaded[candidate], [])] * 2)]
    for name, path in sets.items():
        gold = pl.read_parquet(path, glob=False)
        predicted = {folder: predict(model, gold["text"].to_list()) for folder, model in loaded.items()}
        figures = {role: _figures(gold, predicted[folder], silenced) for role, folder in folders.items()}
        checks += [
            _compare(name, rival, metric, figures["candidate"][metric], figures[rival][metric], margin)
            for rival in ("current", "base")
            for metric, margin in margins
            if metric == "f" or _format(folders[rival]) >= _format(base)
        ]
        changes.append(_changed(name, predicted[current], predicted[candidate]))
    faults = [] if confirm_removal else _lost_lists(Glossary.load(candidate), Glossary.load(current))
    faults += [_explain(check) for check in checks if not check["passed"]]

    cases = read_cases(must_hold)
    broken = {role: broken_cases(loaded[folder], cases) for role, folder in folders.items()}
    excused = broken["current"].keys() & broken["base"].keys() if require == "no-worse" else set()
    lines = [line for line in broken["candidate"] if line not in excused]
    faults += [
        f'{line}: the candidate gives "{broken["candidate"][line]}"'
        + (", and the current model fails this case too" if line in broken["current"] else "")
        for line in lines[:MOST_CASES]
    ]
    if len(lines) > MOST_CASES:
        faults.append(f"{len(lines) - MOST_CASES} more must-hold cases fail")

    pairs, sentences = _changed_pairs(current, candidate), pl.concat(changes)
    pairs.write_parquet(out / "pairs.parquet")
    sentences.write_parquet(out / "sentences.parquet")
    verdict = Verdict(
        passed=not faults,
        faults=faults,
        checks=checks,
        must_hold=len(cases),
        pairs_added=pairs.filter(change="added").height,
        pairs_removed=pairs.filter(change="removed").height,
        sentences_changed=sentences.height,
    )
    (out / VERDICT).write_text(json.dumps(verdict, ensure_ascii=False, indent=1), "utf-8")


def _format(model: Path) -> int:
    return int(json.loads((model / CARD).read_bytes())["format"])


def _lost_lists(candidate: Glossary, current: Glossary) -> list[str]:
    """A list that is gone or empty is likelier a failed save than a choice, unless most of it is in another list."""
    listed_now = set[str]().union(*candidate.lists.values())
    return [
        f"{name}: this list is gone or empty, and the current model has {len(forms)} entries from it."
        " Restore it, or confirm with `microseg retrain --confirm-removal`"
        for name, forms in current.lists.items()
        if name not in candidate.lists and 2 * len(listed_now.intersection(forms)) < len(forms)
    ]


def _figures(gold: pl.DataFrame, predicted: pl.DataFrame, silenced: list[str]) -> dict[str, float]:
    """A word that the user blocked or removed counts as formal for every model: dropping it is no loss."""
    is_heard = pl.col("words").list.eval(~folded(pl.element()).is_in(silenced))
    gold, predicted = (
        table.with_columns(
            informal=(pl.col("informal").cast(COUNTS) * is_heard.cast(COUNTS)).cast(table["informal"].dtype)
        )
        for table in (gold, predicted)
    )
    words = match_words(gold, predicted)
    wrongly = int(predicted["informal"].list.sum().sum()) - int(words["detected"].sum())
    return score(gold, predicted) | {"false_flags": percent(wrongly, words.filter(~pl.col("informal")).height)}


def _compare(
    name: str, rival: str, metric: str, ours: float, theirs: float, margin: float
) -> dict[str, str | float | bool]:
    loss = round(ours - theirs if metric == "false_flags" else theirs - ours, 2)
    about = {"set": name, "against": rival, "metric": metric}
    return {**about, "candidate": ours, "rival": theirs, "loss": loss, "margin": margin, "passed": loss <= margin}


def _explain(check: dict[str, str | float | bool]) -> str:
    return (
        f"{check['set']}: {NAMES[str(check['metric'])]} is {check['candidate']}, against {check['rival']}"
        f" for the {check['against']} model; the margin is {check['margin']}"
    )


def _changed(name: str, before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    both = pl.DataFrame({"before": written(before), "after": written(after)})
    return both.select(pl.lit(name).alias("set"), pl.all()).filter(pl.col("before") != pl.col("after"))


def _changed_pairs(current: Path, candidate: Path) -> pl.DataFrame:
    before, after = (
        {(informal, formal) for informal, formals in Glossary.load(model).listed.items() for formal in formals}
        for model in (current, candidate)
    )
    rows = [("added", *pair) for pair in sorted(after - before)] + [
        ("removed", *pair) for pair in sorted(before - after)
    ]
    return pl.DataFrame(rows, dict.fromkeys(("change", "informal", "formal"), pl.String), orient="row")
