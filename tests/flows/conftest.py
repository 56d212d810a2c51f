import signal
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import pytest
import requests
from workspaces import PATIENCE, call, fill, start, until


@dataclass
class Served:
    root: Path
    process: Popen
    url: str

    def api(self, path, items=None, **body):
        with requests.Session() as session:
            session.trust_env = False
            response = session.post(f"{self.url}/{path}", json=items or body, timeout=PATIENCE)
        response.raise_for_status()
        return response.json()


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A workspace, and what its first run printed, with no server but its own."""
    root = fill(tmp_path_factory.mktemp("flows") / "我的 工作区")
    call(root, "microseg", "init")
    return root, call(root, "microseg", "run", "tiny.toml", "--json")[0]


@pytest.fixture(scope="session")
def served(first_run):
    """`microseg serve` in that workspace, on a schedule that is as good as never due."""
    root = first_run[0]
    with (root.parent / "serve.log").open("w") as log:
        command = ("microseg", "serve", "smoke", "--port", "0", "--cron", "0 0 29 2 *")
        process = start(root, *command, log=log, PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="2")
    try:
        note = root / ".microseg" / "serve.url"
        until(lambda: note.is_file() or process.poll() is not None)
        assert process.poll() is None, (root.parent / "serve.log").read_text()
        yield Served(root, process, note.read_text())
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
        assert not note.exists()
    finally:
        process.kill()
