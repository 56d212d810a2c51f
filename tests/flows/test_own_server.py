"""The short-lived server of `run` and `retrain`."""

import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
from filelock import FileLock

from microseg.flows.server.local import own_server


@pytest.fixture(scope="module")
def restarted(first_run, tmp_path_factory):
    """A server that had to wait for a database, in which a killed run was left, beside a long log."""
    home, earlier = tmp_path_factory.mktemp("prefect"), first_run[0] / "storage" / "prefect"
    shutil.copy(earlier / "migrated", home)
    with closing(sqlite3.connect(earlier / "prefect.db")) as old, closing(sqlite3.connect(home / "prefect.db")) as new:
        old.backup(new)
        new.execute("update flow_run_state set type = 'RUNNING', name = 'Running'")
        new.execute("update flow_run set state_type = 'RUNNING', state_name = 'Running'")
        new.commit()
    (home / "server.log").write_text("an old warning\n" * 100_000)
    with own_server() as server:
        with FileLock(home / "migration.lock"):
            server.open(home)
            said = server.process.stdout.readline()
        server.wait(home)
        with httpx.Client(base_url=server.address.url, trust_env=False, timeout=None) as client:
            yield SimpleNamespace(home=home, said=said, client=client, auth=tuple(server.address.secret.split(":")))


def test_it_needs_its_secret_and_its_own_host(restarted):
    get = restarted.client.get
    assert get("/health").status_code == 401
    assert get("/health", auth=restarted.auth, headers={"Host": "example.com"}).status_code == 403
    assert get("/health", auth=restarted.auth).json() is True


def test_it_says_when_it_waits_for_another_runs_migration(restarted):
    assert restarted.said == "Waiting for another run to set up Prefect's database\n"


def test_it_marks_killed_runs_as_crashed_when_it_starts(restarted):
    runs = restarted.client.post("/flow_runs/filter", auth=restarted.auth).json()
    assert {run["state_name"] for run in runs} == {"Crashed"}


def test_it_sets_a_long_log_aside(restarted):
    assert "an old warning" not in (restarted.home / "server.log").read_text()
    assert (restarted.home / "server.log.1").read_text().count("an old warning") == 100_000
