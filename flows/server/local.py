"""A Prefect server of our own, in a child process that cannot outlive this one. Nothing here imports Prefect."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from microseg.errors import MicrosegError
from microseg.flows.server.address import STORAGE_NOTES

NO_TELEMETRY = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
STOP_SECONDS = 10


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    folder: Path
    url: str

    def open(self) -> None:
        """Let the server open its database. Until now it has touched nothing."""
        self.folder.mkdir(parents=True, exist_ok=True)
        _tell(self.process, "open")

    def wait(self) -> None:
        if (answer := _hear(self.process)) != "ready":
            raise MicrosegError(
                f"Prefect's server did not start ({answer or 'it was killed'}); see {self.folder / 'server.log'}."
                f" If the disk has room, delete {self.folder}, which holds only the history that Prefect's UI shows"
            )


@contextmanager
def own_server(storage: Path, port: int = 0, *, lasting: bool = False) -> Iterator[Server]:
    """Start loading a server, which takes seconds, so the caller can do the same meanwhile.

    A lasting server also has the UI and the scheduler. Port 0 is any free one.
    """
    folder = storage.absolute() / STORAGE_NOTES
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "microseg.flows.server.process", folder, str(port), *["lasting"] * lasting],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        env=os.environ | NO_TELEMETRY | {"PYTHONIOENCODING": "utf-8"},
        start_new_session=True,  # after Ctrl-C, the run still has a server to report to
    )
    with process:
        try:
            if not (address := _hear(process)).startswith("http"):
                raise MicrosegError(f"cannot listen on port {port}: {address}; choose another with --port")
            yield Server(process, folder, f"{address}/api")
        finally:
            _tell(process, "stop")
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def use_server(url: str, home: Path | None = None) -> None:
    """Settle Prefect's settings for this process and its children. Call it before Prefect is imported."""
    os.environ.update(NO_TELEMETRY, PREFECT_API_URL=url)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # the UI still gets every line
    if home:  # in place of the user's own profile
        os.environ["PREFECT_HOME"] = os.fspath(home.absolute())
        os.environ.pop("PREFECT_PROFILE", None)
        others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"127.0.0.1,{others}" if others else "127.0.0.1"


def _tell(process: "subprocess.Popen[str]", order: str) -> None:
    assert process.stdin
    with suppress(OSError):  # a server that has ended says so by its silence
        os.write(process.stdin.fileno(), f"{order}\n".encode())


def _hear(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline().strip())
