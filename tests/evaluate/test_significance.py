import numpy as np
import polars as pl
import pytest
from evaluate.toy_run import ToyRun
from scipy import stats

from microseg.evaluate.results import read_scores
from microseg.evaluate.significance import compare, differences, paired_t


def counts(rate, seed, seeds=1):
    words = np.random.default_rng(0).integers(3, 30, 300)
    right = np.random.default_rng(seed).binomial(words, rate, (seeds, 300))
    return np.stack([2.0 * right, np.tile(2.0 * words, (seeds, 1))], axis=-1)


def test_the_tests_agree_with_scipy():
    a, b = counts(0.86, 1, seeds=3), counts(0.85, 2)
    (ours,) = compare({"a": a, "b": b}, [("a", "b")], seed=0)

    def lead(rows):
        f = [100 * run[rows, 0].sum() / run[rows, 1].sum() for run in (*a, *b)]
        return np.mean(f[:3]) - f[3]

    test = stats.ttest_rel((a[..., 0] / a[..., 1]).mean(axis=0), b[0, :, 0] / b[0, :, 1])
    interval = stats.bootstrap([np.arange(300)], lead, method="percentile", n_resamples=4000, rng=1).confidence_interval
    assert (ours["difference"], ours["t"], ours["p"]) == pytest.approx((lead(slice(None)), test.statistic, test.pvalue))
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(interval), abs=0.15)


def test_the_bootstrap_is_paired_and_seeded():
    models = {"a": counts(0.8, 1), "same": counts(0.8, 1), "b": counts(0.8, 2)}
    same, other = compare(models, [("a", "same"), ("a", "b")], seed=0)
    assert same == {"sentences": 300, "difference": 0, "low": 0, "high": 0, "t": 0, "p": 1}
    assert compare(models, [("a", "b")], seed=0) == [other] != compare(models, [("a", "b")], seed=1)


def test_one_sentence_proves_nothing():
    assert paired_t(np.array([5.0])) == (0, 1)


def test_main_models_meet_each_other_and_all_but_sweeps_meet_the_peers(tmp_path):
    run = ToyRun(tmp_path)
    sets = {"validation": run.source("validation")}
    for seed in (0, 1):
        run.model("joint", 0.1, sets, table="main", seed=seed)
    run.model("baseline", 0.4, sets, table="main")
    run.model("fast", 0.2, sets)
    run.model("swept", 0.2, sets, table="rho")
    run.model("jieba", 0.5, sets, kind="peer")
    f = dict(read_scores(run.artifacts).group_by("model").agg(pl.mean("f")).rows())
    pairs = [("baseline", "jieba"), ("fast", "jieba"), ("joint", "jieba"), ("joint", "baseline")]
    assert differences(run.artifacts).select("model", "other", "difference").rows() == [
        (model, other, pytest.approx(f[model] - f[other], abs=0.011)) for model, other in pairs
    ]
