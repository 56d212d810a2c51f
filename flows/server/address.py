"""Finding a Prefect server that is already running. Nothing here imports Prefect."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from microseg.errors import MicrosegError

WORKSPACE_NOTES = ".microseg"
STORAGE_NOTES = "prefect"
URL = "serve.url"
LOCK = "serve.lock"


def configured_url(root: Path) -> str | None:
    """The user's own server: PREFECT_API_URL, or `url` under [api] in the workspace's prefect.toml."""
    path = root / "prefect.toml"
    try:
        settings = tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise MicrosegError(f"{path}: not valid TOML in UTF-8: {error}") from None
    return os.environ.get("PREFECT_API_URL") or settings.get("api", {}).get("url")


def served_url(notes: Path) -> str | None:
    """The API of the `microseg serve` that left its address in a folder, unless it has ended or was killed."""
    if (notes / URL).is_file():
        try:
            with FileLock(notes / LOCK).acquire(timeout=0.1, poll_interval=0.02):  # longer than another reader holds it
                pass
        except Timeout:
            with suppress(FileNotFoundError):
                return (notes / URL).read_text("utf-8") or None
    return None


@contextmanager
def claimed(*folders: Path) -> Iterator[list[Path]]:
    """Be the one `microseg serve` of these folders. Yields the files in which to leave the server's address."""
    with ExitStack() as stack:
        for notes in folders:
            notes.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(notes / LOCK, timeout=1))
            except Timeout:
                raise MicrosegError(f"`microseg serve` is already running for {notes.parent}; stop it first") from None
            (notes / URL).unlink(missing_ok=True)
            stack.callback((notes / URL).unlink, missing_ok=True)
        yield [notes / URL for notes in folders]
