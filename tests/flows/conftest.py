import json
import signal
import socket
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry
from workspaces import PATIENCE, call, fill, start, until

# What a user may have set for another Prefect server. None of it may break ours, or open a port.
FOREIGN_VARIABLES = {
    "PREFECT_SERVER_API_PORT": "tcp://127.0.0.1:4200",  # as Kubernetes sets it
    "PREFECT_SERVER_API_AUTH_STRING": "their:password",
    "PREFECT_SERVER_API_BASE_PATH": "/theirs",
    "PREFECT_API_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///theirs.db",
    "PREFECT_API_KEY": "their-key",
    "PREFECT_PROFILE": "theirs",
}
FOREIGN_DOTENV = """
PREFECT_API_AUTH_STRING=their:password
PREFECT_SERVER_CSRF_PROTECTION_ENABLED=true
PREFECT_CLIENT_ENABLE_METRICS=true
PREFECT_CLIENT_METRICS_PORT=0
"""
FOREIGN_TOML = """
[runner.server]
enable = true
port = 0

[client.custom_headers]
Authorization = "Bearer their-token"
"""


@dataclass
class Served:
    root: Path
    process: Popen
    url: str
    secret: str

    @property
    def variables(self):
        """What makes this the user's own server, in another workspace."""
        return {"PREFECT_API_URL": self.url, "PREFECT_API_AUTH_STRING": self.secret}

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            busy = Retry(
                5, allowed_methods=None, status_forcelist=[503], backoff_factor=0.2
            )  # as Prefect's client does
            session.mount("http://", HTTPAdapter(max_retries=busy))
            return session.request(method, self.url.removesuffix("/api") + path, timeout=PATIENCE, **options)

    def api(self, path, items=None, method="POST", **body):
        response = self.request(method, f"/api/{path}", json=items or body, auth=tuple(self.secret.split(":")))
        response.raise_for_status()
        return response.json() if response.content else None


@pytest.fixture(scope="session")
def proxied():
    """Variables that name a proxy. It refuses every connection, so whatever is sent through it fails."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        proxies = {"all_proxy": f"socks://{place}", "https_proxy": f"socks5://{place}", "http_proxy": f"http://{place}"}
        yield proxies | {"no_proxy": ""}


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, proxied):
    """A workspace, and what its first run printed, with no server but its own."""
    root = fill(tmp_path_factory.mktemp("flows") / "我的 工作区")
    call(root, "microseg", "init")
    (root / ".env").write_text(FOREIGN_DOTENV)
    with (root / "prefect.toml").open("a") as settings:
        settings.write(FOREIGN_TOML)
    return root, call(root, "microseg", "run", "tiny.toml", "--json", **proxied, **FOREIGN_VARIABLES)[0]


@pytest.fixture(scope="session")
def served(first_run, proxied):
    """`microseg serve` in that workspace, on a schedule that is as good as never due."""
    root = first_run[0]
    with (root.parent / "serve.log").open("w") as log:
        command = ("microseg", "serve", "smoke", "--port", "0", "--cron", "0 0 29 2 *")
        process = start(root, *command, log=log, **proxied, **FOREIGN_VARIABLES)
    try:
        note = root / ".microseg" / "serve.json"
        until(lambda: note.is_file() or process.poll() is not None)
        assert process.poll() is None, (root.parent / "serve.log").read_text()
        yield Served(root, process, **json.loads(note.read_text()))
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
        assert not note.exists()
    finally:
        process.kill()
