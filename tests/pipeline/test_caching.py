import os
import shutil

import polars as pl
import pytest
from jobs import job_of

from microseg.store import code

NOISY = {"corpus-0.5", "train-noisy", "evaluate-noisy"}


@pytest.fixture
def run(workspace):
    """Run the recipe, and give the names of the stages that were computed. It has run once already."""

    def run(changes=None):
        with job_of(workspace, changes) as job:
            job.build_corpora()
            job.score()
        run.folders = {stage.name: workspace.store.artifacts / stage.artifact for stage in job.run.stages}
        return {stage.name for stage in job.run.stages if not stage.cached}

    assert run() == set(run.folders) > NOISY
    return run


def append(path, text):
    path.write_text(path.read_text("utf-8") + text, "utf-8")


def test_a_rerun_computes_nothing_even_after_a_touch(run, workspace):
    assert run() == set()
    for file in workspace.root.glob("*.*"):
        os.utime(file, (1, 1))
    assert run() == set()


def test_a_new_pair_reruns_only_what_is_substituted(run, workspace):
    append(workspace.root / "pairs.tsv", "稀饭\t喜欢\n")
    assert run() == {"clean", *NOISY}
    assert "稀饭" in pl.read_parquet(run.folders["corpus-0.5"] / "corpus.parquet")["words"].explode()


def test_equal_bytes_from_a_stage_leave_later_ones_cached(run, workspace):
    append(workspace.root / "prose.txt", "今天天气很好。\n")
    assert run() == {"mine-prose"}


def test_a_new_rho_builds_only_its_corpus(run):
    assert run({"corpus": {"rhos": [0, 0.2, 0.5]}}) == {"corpus-0.2"}


def test_a_setting_reruns_only_its_model(run):
    assert run({"models": {"noisy": {"settings": {"iterations": 2}}}}) == {"train-noisy", "evaluate-noisy"}


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("microseg.evaluate.metrics", {"evaluate-plain", "evaluate-noisy"}),
        ("microseg.pairs.clean", {"clean"}),
        ("microseg.models.neural.transition", set()),
        ("microseg.cli.main", set()),
    ],
)
def test_edited_code_reruns_only_the_stages_that_import_it(run, monkeypatch, tmp_path, module, stages):
    source, edited = code._source_file, tmp_path / "edited.py"
    edited.write_bytes(source(module).read_bytes() + b"\nEDITED = True\n")
    monkeypatch.setattr(code, "_source_file", lambda name: edited if name == module else source(name))
    assert run() == stages


def test_a_deleted_or_truncated_artifact_alone_is_rebuilt(run):
    shutil.rmtree(run.folders["clean"])
    os.truncate(run.folders["corpus-0.5"] / "corpus.parquet", 100)
    assert run() == {"clean", "corpus-0.5"}


def test_a_moved_storage_is_still_cached(run, workspace):
    moved = type(workspace)(workspace.root, workspace.storage.rename(workspace.root / "别处 [1]"))
    with job_of(moved) as job:
        job.score()
    assert all(stage.cached for stage in job.run.stages)


@pytest.mark.parametrize("shards", [3, 40])
def test_shards_give_the_same_dictionary_and_corpus(run, shards):
    def tables():
        files = [("clean", "pairs.parquet"), ("corpus-0.5", "corpus.parquet")]
        return [pl.read_parquet(run.folders[stage] / file) for stage, file in files]

    whole = tables()
    assert f"substitute-corpus-0.5-2of{shards}" in run(
        {"corpus": {"shards": shards}, "dictionaries": {"default": {"shards": 3}}}
    )
    assert all(before.equals(after) for before, after in zip(whole, tables(), strict=True))


def test_a_dictionary_that_appears_during_a_run_waits_for_the_next(workspace):
    def forms(job):
        return set(pl.read_parquet(job.build_all("clean")[0] / "pairs.parquet")["informal"])

    packaged = {"dictionaries": {"default": {"packaged": True}}}
    with job_of(workspace, packaged) as job:
        (workspace.root / "dictionaries").mkdir()
        (workspace.root / "dictionaries" / "late.tsv").write_text("咕叽咕\t肚子饿\n", "utf-8")
        assert "咕叽咕" not in forms(job)
    with job_of(workspace, packaged) as job:
        assert "咕叽咕" in forms(job)
