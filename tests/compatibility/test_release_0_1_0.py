"""What users stored with 0.1.0 opens whole.

The archive is a workspace in which commit 0d74723 ran `microseg retrain` on a recipe with a tiny model of each kind.
Its tokens.json has what that commit's `tokenize` gave with each registered model.
"""

import json

import pytest
from jobs import job_of
from releases import SHIPPING_COMMIT, unpack_workspace
from typer.testing import CliRunner

from microseg import MicrosegError, Segmenter
from microseg.cli.main import app
from microseg.models.kinds import KINDS
from microseg.pipeline.promotion import promote_if_no_worse
from microseg.pipeline.shipped_stage import shipped_at
from microseg.pipeline.workspace import Workspace
from microseg.runtime.registry import read_state
from microseg.store.manifests import is_whole


@pytest.fixture
def root(tmp_path):
    return unpack_workspace(tmp_path)


def command(root, *arguments):
    return CliRunner().invoke(app, [*arguments, "--storage", str(root / "storage")], catch_exceptions=False).stdout


def test_a_model_of_each_kind_cuts_as_it_did(root):
    pytest.importorskip("transformers")
    expected = json.loads((root / "tokens.json").read_bytes())
    assert {model.partition("-")[0] for model in expected} >= {"baseline", "joint", "fcrf", "crf", "fast", "teacher"}
    for model, sentences in expected.items():
        assert model.partition("-")[0] in KINDS
        segmenter = Segmenter.load(model, storage=root / "storage")
        for tokens in sentences:
            assert [list(token) for token in segmenter.tokenize("".join(text for text, *_ in tokens))] == tokens


def test_its_artifacts_runs_and_registry_can_be_read(root):
    artifacts = list((root / "storage" / "artifacts").iterdir())
    assert all(map(is_whole, artifacts))
    listing = command(root, "inspect")
    assert all(folder.name in listing for folder in artifacts)
    assert "神马" in command(root, "inspect", "clean")
    assert "| teacher | no Weibo labels |" in command(root, "tables", "recipe")
    assert json.loads(command(root, "models", "list", "--json"))["current"].startswith("fast-")
    assert "Nothing to delete" in command(root, "prune", "--dry-run")


def test_its_recipe_lists_and_answers_retrain_from_its_model(root):
    pytest.importorskip("transformers")
    workspace, released = Workspace(root, root / "storage", offline=True), read_state(root / "storage").current
    with job_of(workspace, {"models": {"fast": {"base": released}}}, "retrain") as job:
        assert promote_if_no_worse(job)["promoted"]
    assert "answers" in job.folders
    assert Segmenter.load("current", storage=workspace.storage).normalize("你在说神马") == "你在说什么"


def test_the_model_that_it_shipped_cuts_flags_and_rewrites(tmp_path):
    try:
        shipped_at(tmp_path, commit=SHIPPING_COMMIT)
    except MicrosegError:
        pytest.skip("needs a full clone of the repository")
    assert json.loads((tmp_path / "model.json").read_bytes())["format"] == 1
    segmenter = Segmenter.load(tmp_path)
    assert segmenter.cut("我们喜欢神马") == ["我们", "喜欢", "神马"]
    assert [token.informal for token in segmenter.tokenize("我们喜欢神马")] == [False, False, True]
    assert segmenter.normalize("我们喜欢神马") == "我们喜欢什么"


def test_a_commit_that_git_lacks_is_named(tmp_path):
    with pytest.raises(MicrosegError, match="shipped@0000000: git cannot find"):
        shipped_at(tmp_path, commit="0000000")


def test_its_current_model_is_no_rival_for_flags_to_one_from_todays_base(root):
    changes = {"models": {"fast": {"artifact": "shipped"}}}
    with job_of(Workspace(root, root / "storage", offline=True), changes, "retrain") as job:
        checks = promote_if_no_worse(job)["checks"]
    assert {check["metric"] for check in checks if check["against"] == "current"} == {"f"}
    assert "false_flags" in {check["metric"] for check in checks if check["against"] == "base"}
