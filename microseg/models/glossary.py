"""Gathering the glossary that is stored with a model."""

import math
from collections import defaultdict

import polars as pl

from microseg.models.inputs import Training, read_sentences
from microseg.runtime.folding import fold
from microseg.runtime.glossary import Glossary

CUES_PER_FORM = 40
CUE_SMOOTHING = 20  # sentences' worth of doubt that a neighbour tells anything
CUE_WEIGHT = 0.5  # the two neighbours are not independent evidence


def build_glossary(data: Training) -> Glossary:
    base = Glossary.load(data.base) if data.base else Glossary()
    listed: defaultdict[str, list[str]] = defaultdict(list)
    for informal, formal in pl.read_parquet(data.pairs, columns=["informal", "formal"]).rows() if data.pairs else ():
        listed[fold(informal)].append(formal)
    words = _words(data)
    informal_words = words.drop_nulls("formal")
    shown = {fold(word) for word in informal_words["word"].unique()} | base.seen()

    counts: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for form, formals in listed.items():
        counts[form] = {formal: 1 / rank for rank, formal in enumerate(formals, 1)}
    for form, learned in base.priors.items():
        counts[form] |= {formal: math.exp(prior) for formal, prior in learned.items()}
    labelled = informal_words.filter(pl.col("rho") == 0, pl.col("formal") != "")
    for word, formal, weight in labelled.group_by("word", "formal", maintain_order=True).agg(pl.sum("weight")).rows():
        counts[fold(word)][formal] = counts[fold(word)].get(formal, 0.0) + weight

    # An entry that was edited, added or removed since the base overrules all that labelled text says of it.
    edited = {form for form in {*listed, *base.listed} if data.base and listed.get(form) != base.listed.get(form)}
    for form in edited:
        counts[form] = {formal: 1 / rank for rank, formal in enumerate(listed.get(form, ()), 1)}
    blocked = [(fold(form), formal) for form, formal in pl.read_parquet(data.blocked).rows()] if data.blocked else []
    for form, formal in [*blocked, *((form, None) for form in base.silenced if form not in listed)]:
        counts[form] = {other: count for other, count in counts[form].items() if formal not in (None, other)}

    priors = {
        form: {f: round(math.log(n), 2) for f, n in counts[form].items()} for form in sorted(counts) if counts[form]
    }
    rivals = {formal for formals in priors.values() if len(formals) > 1 for formal in formals}
    return Glossary(
        listed=dict(sorted(listed.items())),
        priors=priors,
        cues={formal: cues for formal, cues in sorted((_cues(words, rivals) | base.cues).items()) if formal in rivals},
        unshown=sorted(set(priors) - shown),
        silenced=sorted(form for form in counts if not counts[form]),
    )


def _words(data: Training) -> pl.DataFrame:
    sentences = read_sentences(data).with_row_index("sentence")
    words = sentences.select("sentence", "rho", "weight", "formal", word="words").explode("word", "formal")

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
