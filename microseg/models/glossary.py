"""Gathering the glossary that is stored with a model."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from microseg.corpus.schema import CASES
from microseg.models.inputs import Training, read_sentences
from microseg.pairs.schema import RESPELLINGS
from microseg.runtime.folding import fold
from microseg.runtime.glossary import Glossary

CUES_PER_FORM = 40
CUE_SMOOTHING = 20  # sentences' worth of doubt that a neighbour tells anything
CUE_WEIGHT = 0.5  # the two neighbours are not independent evidence
CASE_CUE = 12.0  # for the two neighbours of a reading in a must-hold case, which is to outweigh any prior

Counts = dict[str, dict[str, float]]  # of each formal form, by folded informal form


def build_glossary(data: Training) -> Glossary:
    """The dictionary's pairs and those of the labelled text, each with its prior, less what was blocked or removed."""
    base = Glossary.load(data.base) if data.base else Glossary()
    listed = _grouped(data.pairs, "informal", "formal", folded_keys=True)
    blocked = _grouped(data.blocked, "informal", "formal", folded_keys=True)
    own = _grouped(data.own and data.own / "pairs.parquet", "informal", "formal", folded_keys=True)
    words = _words(data)
    edited = _edited(listed, base.listed, blocked) if data.base else {}
    counts = _without_blocked(_with_real_uses(_counts(listed, base, words) | edited, data.marks), blocked)
    counts |= {form: {} for form in base.silenced if form not in listed}

    priors = {
        form: {formal: round(math.log(count), 2) for formal, count in counts[form].items()}
        for form in sorted(counts)
        if counts[form]
    }
    rivals = {formal for formals in priors.values() if len(formals) > 1 for formal in formals}
    cues = _with_cases(_cues(words, rivals) | base.cues, words.filter(source=CASES))
    in_training = set(map(fold, words.drop_nulls("formal")["word"].unique())) | base.seen()
    for draw in range(1, data.draws()):
        drawn = read_sentences(data, draw).select("words", "formal").explode("words", "formal")
        in_training.update(map(fold, drawn.drop_nulls("formal")["words"].unique()))
    return Glossary(
        listed=dict(sorted(listed.items())),
        priors=priors,
        cues={formal: cues[formal] for formal in sorted(rivals & cues.keys())},
        not_in_training=sorted(set(priors) - in_training),
        silenced=sorted(form for form in counts if not counts[form]),
        paraphrases=_paraphrases(data.pairs, own) if data.pairs else {},
        own=own,
        terms=pl.read_parquet(data.own / "names.parquet", glob=False)["name"].to_list() if data.own else [],
        lists=_grouped(data.own and data.own / "lists.parquet", "source", "word"),
    )


def _grouped(table: Path | None, key: str, value: str, *, folded_keys: bool = False) -> dict[str, list[Any]]:
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    for name, item in pl.read_parquet(table, glob=False).select(key, value).rows() if table else ():
        groups[fold(name) if folded_keys else name].append(item)
    return dict(groups)


def _by_rank(formals: Iterable[str]) -> dict[str, float]:
    return {formal: 1 / rank for rank, formal in enumerate(formals, 1)}


def _counts(listed: dict[str, list[str]], base: Glossary, words: pl.DataFrame) -> Counts:
    """The dictionary's order of preference, then what the base counted, plus each use in labelled text."""
    counts: Counts = defaultdict(dict, {form: _by_rank(formals) for form, formals in listed.items()})
    for form, priors in base.priors.items():
        counts[form] |= {formal: math.exp(prior) for formal, prior in priors.items()}
    labelled = words.filter(pl.col("rho") == 0, pl.col("formal") != "")
    for word, formal, weight in labelled.group_by("word", "formal", maintain_order=True).agg(pl.sum("weight")).rows():
        counts[fold(word)][formal] = counts[fold(word)].get(formal, 0.0) + weight
    return dict(counts)


def _with_real_uses(counts: Counts, marks: Sequence[Path]) -> Counts:
    """Where real uses of a form were marked, they settle how likely each of its readings is."""
    uses: Counts = defaultdict(dict)
    word = pl.col("text").str.slice(pl.col("start"), pl.col("end") - pl.col("start"))
    for path in marks:
        informal = pl.read_parquet(path, glob=False).filter(label="informal").drop_nulls("formal")
        for form, formal in informal.select(word, "formal").rows():
            uses[fold(form)][formal] = uses[fold(form)].get(formal, 0.0) + 1
    settled = {}
    for form in uses.keys() & {form for form in counts if counts[form]}:
        total = sum(counts[form].values())  # all other evidence counts as one use
        before = {formal: count / total for formal, count in counts[form].items()}
        settled[form] = {
            formal: before.get(formal, 0.0) + uses[form].get(formal, 0.0) for formal in before | uses[form]
        }
    return counts | settled


def _paraphrases(pairs: Path, own: dict[str, list[str]]) -> dict[str, list[str]]:
    """The coinages and abbreviations. A pair of the user's own is there to be replaced, whatever its kind."""
    table = pl.read_parquet(pairs, glob=False).filter(~pl.col("kind").is_in(RESPELLINGS))
    paraphrases: defaultdict[str, list[str]] = defaultdict(list)
    for informal, formal in table.select("informal", "formal").rows():
        if formal not in own.get(fold(informal), ()):
            paraphrases[fold(informal)].append(formal)
    return dict(sorted(paraphrases.items()))


def _edited(listed: dict[str, list[str]], before: dict[str, list[str]], blocked: dict[str, list[str | None]]) -> Counts:
    """An entry that was edited, added or removed since the base overrules all that labelled text says of its form."""
    edited = {}
    for form in {*listed, *before}:
        unblocked = [formal for formal in before.get(form, []) if not _is_among(formal, blocked.get(form, []))]
        if listed.get(form, []) != unblocked:
            edited[form] = _by_rank(listed.get(form, []))
    return edited


def _without_blocked(counts: Counts, blocked: dict[str, list[str | None]]) -> Counts:
    """A form is left with no counts, and so is never flagged, only if it is blocked whole or loses its last pair."""
    kept = dict(counts)
    for form, formals in blocked.items():
        if None in formals:
            kept[form] = {}
        elif form in counts:
            kept[form] = {formal: count for formal, count in counts[form].items() if not _is_among(formal, formals)}
    return kept


def _is_among(formal: str, others: list[str | None]) -> bool:
    return any(other is not None and fold(other) == fold(formal) for other in others)


def _words(data: Training) -> pl.DataFrame:
    sentences = read_sentences(data).with_row_index("sentence")
    weight = pl.when(source=CASES).then(1.0).otherwise("weight")  # a case settles its own context, and no other
    words = sentences.select("sentence", "source", "rho", "formal", weight=weight, word="words")
    words = words.explode("word", "formal")

    def neighbour(offset: int) -> pl.Expr:
        is_inside = pl.col("sentence").shift(offset) == pl.col("sentence")
        return pl.when(is_inside).then(pl.col("word").shift(offset)).otherwise(pl.lit(""))

    return words.with_columns(left="<" + neighbour(1), right=">" + neighbour(-1))


def _cues(words: pl.DataFrame, formals: set[str]) -> dict[str, dict[str, float]]:
    """For each formal form, its commonest neighbours, with how much likelier they are beside it than anywhere."""
    meaning = pl.coalesce("formal", "word")
    cues = pl.concat(words.select(formal=meaning, cue=side) for side in ("left", "right"))
    expected = cues.group_by("cue").agg(rate=pl.len() / words.height)
    met = cues.filter(pl.col("formal").is_in(list(formals))).group_by("formal", "cue").len().join(expected, on="cue")
    total = pl.col("len").sum().over("formal") / 2
    lift = (pl.col("len") / pl.col("rate") + CUE_SMOOTHING) / (total + CUE_SMOOTHING)
    kept = met.with_columns(weight=(CUE_WEIGHT * lift.log()).round(1)).filter(pl.col("len") > 1)
    kept = kept.sort("len", "cue", descending=True).group_by("formal", maintain_order=True).head(CUES_PER_FORM)
    table: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for formal, cue, weight in kept.select("formal", "cue", "weight").rows():
        table[formal][fold(cue)] = weight
    return table


def _with_cases(cues: dict[str, dict[str, float]], words: pl.DataFrame) -> dict[str, dict[str, float]]:
    for formal, left, right in words.drop_nulls("formal").select("formal", "left", "right").rows():
        cues[formal] = cues.get(formal, {}) | {fold(left + right): CASE_CUE}
    return cues
