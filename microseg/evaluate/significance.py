"""Whether two models differ in word F by more than the choice of sentences explains."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import numpy.typing as npt
import polars as pl
from scipy.special import stdtr

from microseg.evaluate.metrics import match_words, side
from microseg.evaluate.results import IS_HEADLINE, LABELS, holding, read_scores

Floats = npt.NDArray[np.float64]

RESAMPLES = 2000
DIFFERENCES = pl.Schema(
    {
        **dict.fromkeys(("set", "model", "labels", "other", "other_labels"), pl.String),
        "sentences": pl.Int64,
        **dict.fromkeys(("difference", "low", "high", "t", "p"), pl.Float64),
    }
)


def differences(artifacts: Iterable[Path], seed: int = 0) -> pl.DataFrame:
    """On each set: every pair of the main table's models, and each model outside a sweep against each peer."""
    runs: defaultdict[str, defaultdict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    about = {}
    for folder in holding(artifacts, "scores.parquet", "predictions.parquet"):
        for row in read_scores([folder]).filter(IS_HEADLINE).with_columns(labels=LABELS).iter_rows(named=True):
            predictions = pl.scan_parquet(folder / "predictions.parquet", glob=False).filter(set=row["set"]).collect()
            runs[row["set"]][row["model"]].append(sentence_counts(predictions))
            about[row["model"]] = row

    def is_wanted(*names: str) -> bool:
        rows = [about[name] for name in names]
        return all(row["table"] == "main" for row in rows) or sum(row["kind"] == "peer" for row in rows) == 1

    rows = []
    for name, models in runs.items():
        order = sorted(models, key=lambda model: (about[model]["kind"] != "peer", model))
        pairs = [(later, earlier) for earlier, later in combinations(order, 2) if is_wanted(earlier, later)]
        counts = {model: np.stack(seeds) for model, seeds in models.items()}
        for (model, other), figures in zip(pairs, compare(counts, pairs, seed), strict=True):
            labels = {"labels": about[model]["labels"], "other_labels": about[other]["labels"]}
            rows.append({"set": name, "model": model, "other": other, **labels, **figures})
    return pl.DataFrame(rows, DIFFERENCES)


def sentence_counts(predictions: pl.DataFrame) -> Floats:
    """[sentence, 2]: the numerator and the denominator of F, that is twice the right words, and gold plus predicted."""
    gold, predicted = side(predictions, "gold"), side(predictions, "predicted")
    right = np.bincount(match_words(gold, predicted).filter("cut")["sentence"].to_numpy(), minlength=gold.height)
    words = (gold["words"].list.len() + predicted["words"].list.len()).to_numpy()
    return np.stack([2 * right, words], axis=1).astype(np.float64)


def compare(counts: Mapping[str, Floats], pairs: Sequence[tuple[str, str]], seed: int) -> list[dict[str, float]]:
    """For each pair of models, whose counts are [seed, sentence, 2]: the lead in F of the first, and its tests.

    A model's F is its mean over seeds. `low` and `high` hold 95% of the leads on resampled sentences, the same
    resamples for all models. `t` and `p` are of the paired t-test on each sentence's own F.
    """
    if not pairs:
        return []
    stacked = np.concatenate(list(counts.values()))
    size = stacked.shape[1]
    flat = stacked.transpose(1, 0, 2).reshape(size, -1)
    rng = np.random.default_rng(seed)
    totals = np.stack([np.bincount(rng.integers(size, size=size), minlength=size) @ flat for _ in range(RESAMPLES)])
    by_run = totals.reshape(RESAMPLES, -1, 2).transpose(1, 0, 2)  # [run, resample, 2]
    ends = np.cumsum([len(seeds) for seeds in counts.values()])
    resampled = dict(zip(counts, map(_f, np.split(by_run, ends[:-1])), strict=True))
    figures = []
    for model, other in pairs:
        low, high = np.percentile(resampled[model] - resampled[other], [2.5, 97.5])
        t, p = paired_t(_f(counts[model]) - _f(counts[other]))
        difference = float(_f(counts[model].sum(axis=1)) - _f(counts[other].sum(axis=1)))
        figures.append({"sentences": size, "difference": difference, "low": low, "high": high, "t": t, "p": p})
    return figures


def paired_t(leads: Floats) -> tuple[float, float]:
    """t and the two-sided p. scipy.stats would give the same, and take most of a second to import."""
    if len(leads) < 2 or not leads.any():
        return 0.0, 1.0
    with np.errstate(divide="ignore"):
        t = leads.mean() / (leads.std(ddof=1) / np.sqrt(len(leads)))
    return float(t), float(2 * stdtr(len(leads) - 1, -abs(t)))


def _f(counts: Floats) -> Floats:
    """[seed, ..., 2] to [...]."""
    f: Floats = (100 * counts[..., 0] / counts[..., 1]).mean(axis=0)
    return f
