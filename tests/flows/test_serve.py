import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import requests
from workspaces import call, until

from microseg.runtime.registry import read_state
from microseg.runtime.segmenter import Segmenter
from microseg.store import registry
from microseg.store.artifacts import Store
from microseg.store.runs import read_runs


def flow_runs(served, **filters):
    return served.api("flow_runs/filter", flow_runs=filters, sort="START_TIME_ASC")


def task_states(served, flow_run):
    tasks = served.api("task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})
    return {task["name"]: task["state_name"] for task in tasks}


def deployment(served, name):
    [found] = served.api("deployments/filter", deployments={"name": {"any_": [name]}})
    return found


def ended(served, *runs):
    def states():
        found = {run["id"]: run["state"] for run in flow_runs(served, id={"any_": [run["id"] for run in runs]})}
        is_over = all(state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") for state in found.values())
        return is_over and [found[run["id"]] for run in runs]

    return until(states, 0.5)


def trigger(served, name, **request):
    return served.api(f"deployments/{deployment(served, name)['id']}/create_flow_run", **request)


def test_the_ui_has_five_deployments_and_the_earlier_run(served, first_run):
    deployments = {each["name"]: each for each in served.api("deployments/filter")}
    assert set(deployments) == {"mine-pairs", "build-corpus", "train", "evaluate", "retrain"}
    assert [flow["name"] for flow in served.api("flows/filter")] == ["microseg"]
    assert [name for name, each in deployments.items() if each["schedules"]] == ["retrain"]
    assert deployments["retrain"]["schedules"][0]["schedule"]["cron"] == "0 0 29 2 *"
    parameters = {name for each in deployments.values() for name in each["parameter_openapi_schema"]["properties"]}
    assert parameters == {"recipe", "rhos", "models"}
    assert "<html" in requests.get(served.url.removesuffix("api"), timeout=60, proxies={"http": ""}).text

    earlier = flow_runs(served, name={"any_": ["run-tiny"]})[0]
    assert task_states(served, earlier) == {stage["name"]: "Completed" for stage in json.loads(first_run[1])["stages"]}
    assert "microseg-scores" in {artifact["key"] for artifact in served.api("artifacts/filter")}


def test_a_rerun_uses_the_running_server_and_shows_as_cached(served):
    out, err = call(served.root, "microseg", "run", "tiny.toml")
    assert (err, "0 built" in out, "report.html" in out) == ("", True, True)
    assert ["held", "student", "none"] in [line.split()[:3] for line in out.splitlines()]
    rerun = flow_runs(served, name={"any_": ["run-tiny"]})[-1]
    until(lambda: task_states(served, rerun).get("report") == "Cached")
    assert set(task_states(served, rerun).values()) == {"Cached"}


@pytest.mark.parametrize(
    ("arguments", "rhos"),
    [
        (["build-corpus"], [0, 0.05]),
        (["microseg/build-corpus", "--param", "rhos=[0.02,0.2]", "--param", "recipe=tiny.toml"], [0.02, 0.2]),
    ],
)
def test_the_prefect_command_builds_corpora(served, arguments, rhos):
    call(served.root, "prefect", "deployment", "run", *arguments, "--watch", "--watch-interval", "1")
    run = read_runs(served.root / "storage")[-1]
    folders = [served.root / "storage" / "artifacts" / s.artifact for s in run.stages if s.name.startswith("corpus")]
    assert [pl.read_parquet(folder / "corpus.parquet")["rho"][0] for folder in folders] == rhos


def test_parameters_cannot_reach_outside_the_workspace(served, tmp_path):
    (tmp_path / "outside.toml").write_text('extends = "smoke"')
    elsewhere = {"env": {"MICROSEG_STORAGE": str(tmp_path / "elsewhere")}, "working_dir": str(tmp_path)}
    outside, mined = ended(
        served,
        trigger(served, "train", parameters={"recipe": str(tmp_path / "outside.toml")}),
        trigger(served, "mine-pairs", parameters={"recipe": "tiny.toml"}, job_variables=elsewhere),
    )
    assert outside["type"] == "FAILED" and "is no .toml file inside the workspace" in outside["message"]
    assert mined["type"] == "COMPLETED"
    assert [path.name for path in tmp_path.iterdir()] == ["outside.toml"]


def test_train_and_evaluate_take_model_names(served):
    chosen = {"recipe": "tiny.toml", "models": ["student"]}
    states = ended(served, *(trigger(served, name, parameters=chosen) for name in ("train", "evaluate")))
    assert [state["type"] for state in states] == ["COMPLETED"] * 2
    runs = {run.command: run for run in read_runs(served.root / "storage")}
    assert [model.partition("-")[0] for model in runs["train"].registered] == ["student"]
    assert [row["model"] for row in runs["evaluate"].scores] == ["student"]


def test_a_second_serve_is_refused(served):
    assert "already running" in call(served.root, "microseg", "serve", "--port", "0", status=1)[1]


def test_a_scheduled_retrain_that_finds_another_under_way_is_dropped(served):
    with Store(served.root / "storage").lock("retrain"):
        [state] = ended(served, trigger(served, "retrain", tags=["auto-scheduled"]))
    assert (state["type"], state["name"]) == ("CANCELLED", "Dropped")


def test_the_schedule_learns_a_new_pair_by_itself(served):
    storage, slang = served.root / "storage", served.root / "dictionaries" / "slang.tsv"
    slang.write_text("informal\tformal\n咕叽咕\t肚子饿\n", "utf-8")
    retrain = deployment(served, "retrain")["id"]

    def scheduled(*names):
        return flow_runs(served, tags={"all_": ["auto-scheduled"]}, state={"name": {"any_": names}})

    soon = datetime.now(UTC) + timedelta(seconds=4)
    served.api(f"deployments/{retrain}/schedules", [{"schedule": {"interval": 30, "anchor_date": soon.isoformat()}}])
    until(lambda: scheduled("Running"))

    def has_ended():
        served.api(f"deployments/{retrain}/pause_deployment")  # each time, since the scheduler can race one pause
        return scheduled("Completed", "Failed", "Crashed")

    until(has_ended, 1)
    assert scheduled("Completed")
    assert Segmenter.load("current", storage=storage).normalize("我现在咕叽咕了") == "我现在肚子饿了"

    again = json.loads(call(served.root, "microseg", "retrain", "smoke", "--json")[0])
    assert again["promoted"] is False
    assert {stage["name"] for stage in again["stages"] if not stage["cached"]} <= {"report"}
    kinds = {entry.kind for entry in registry.entries(storage)}
    assert kinds == {"baseline", "joint", "fcrf", "crf", "fast"}

    slang.write_text("informal\tformal\n咕叽咕\n", "utf-8")
    [broken] = ended(served, trigger(served, "retrain"))
    assert broken["type"] == "FAILED" and "slang.tsv:2" in broken["message"]
    assert read_state(storage).current == again["gate"]["current"]
    slang.write_text("informal\tformal\n", "utf-8")
