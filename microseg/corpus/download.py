"""Pinned data files: from the user's data folder, or downloaded once and checked."""

import hashlib
import io
import json
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Thread
from typing import IO, NamedTuple
from urllib.request import getproxies

import requests
from urllib3 import Retry

from microseg.corpus.web import web_session
from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.runtime.checksums import file_hash

PATIENCE_SECONDS = 15.0  # a download is looked at this often, and given up if no further chunk has come
CHUNK_BYTES = 1 << 14
SKIP_HOURS = 24  # after a failure that cost a wait
MAX_BYTES = 64 << 20  # the largest pinned file has 4 MB
RETRY = Retry(total=3, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=5)
ATTEMPTS = 3  # Retry covers a request up to its headers; these cover a body that breaks off


class Pin(NamedTuple):
    url: str
    sha256: str


class UnavailableError(MicrosegError):
    """A data set can be neither found nor downloaded."""


class BadBodyError(ValueError):
    """What a server sent is of no use. The message says why."""


@cache
def pins() -> dict[str, Pin]:
    """By path within a data folder."""
    rows = json.loads(Path(__file__).with_name("pins.json").read_text("utf-8"))
    return {name: Pin(**row) for name, row in rows.items()}


@dataclass(frozen=True)
class Fetcher:
    downloads: Path
    data: Path | None = None
    offline: bool = False

    def fetch(self, name: str) -> Path:
        """The checked file that has this `name` in pins.json. Raises UnavailableError if it cannot be had."""
        pin = pins()[name]
        if self.data is not None:
            path = self.data / name
            if not path.is_file():
                raise UnavailableError(f"{path}: no such file; save {pin.url} there")
            if file_hash(path) != pin.sha256:
                raise MicrosegError(f"{path}: wrong checksum (SHA-256); replace it with {pin.url}")
            return path
        path = self.downloads / name
        if not path.is_file() or file_hash(path) != pin.sha256:
            way_out = f"save {pin.url} as DATA/{name} and pass --data DATA (or set MICROSEG_DATA)"
            with self.downloaded(name, pin.url, io.BytesIO, MAX_BYTES, way_out) as body:
                content = body.read()
            if hashlib.sha256(content).hexdigest() != pin.sha256:
                raise MicrosegError(f"{pin.url}: wrong checksum (SHA-256); nothing was kept. Try again, or use --data")
            with replacing(path) as partial:
                partial.write_bytes(content)
        return path

    @contextmanager
    def downloaded(
        self, name: str, url: str, buffer: Callable[[], IO[bytes]], max_bytes: int, way_out: str
    ) -> Iterator[IO[bytes]]:
        """Yield the body of `url`, from which the file `name` is made. Raises UnavailableError if it cannot be had.

        A slow failure, here or in the caller's block, leaves a mark, so that scheduled runs do not each wait for it.
        Another proxy gets a new try.

        Args:
            name: a path within the downloads folder.
            url: what to download.
            buffer: opens the place, in memory or on disk, that holds the body until the block ends.
            max_bytes: a longer body is given up.
            way_out: how the user can do without the download. It ends each message.
        """
        if self.offline:
            raise UnavailableError(f"{name} is not here and downloads are off; {way_out}")
        proxies = hashlib.sha256(repr(sorted(getproxies().items())).encode()).hexdigest()[:8]
        mark, started = self.downloads / f"{name}.failed-{proxies}", time.time()
        if mark.exists() and 0 <= started - mark.stat().st_mtime < SKIP_HOURS * 3600:
            raise UnavailableError(
                f"{name} could not be downloaded in the last {SKIP_HOURS} hours; "
                f"delete {mark} to try again now, or {way_out}"
            )
        print(f"Downloading {url}", file=sys.stderr, flush=True)
        try:
            with buffer() as body:
                _watch(url, body, max_bytes)
                body.seek(0)
                yield body
        except (OSError, ValueError) as error:  # requests raises the first, and a malformed proxy the second
            if time.time() - started > PATIENCE_SECONDS / 4:
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()
            cause = error if isinstance(error, BadBodyError) else type(error).__name__  # others may quote a proxy
            raise UnavailableError(f"{name} could not be downloaded ({cause}); {way_out}") from None
        mark.unlink(missing_ok=True)


def _watch(url: str, body: IO[bytes], max_bytes: int) -> None:
    """A socket's timeout bounds neither DNS, nor a host's many addresses, nor a trickle. So a thread does the work."""
    outcome = Future[None]()

    def receive() -> None:
        try:
            _receive(url, body, max_bytes)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=receive, daemon=True).start()
    size = 0
    while not wait([outcome], PATIENCE_SECONDS).done:
        if body.tell() == size:
            raise TimeoutError
        size = body.tell()
        print(f"Downloading {url}: {size >> 10:,} KB so far", file=sys.stderr, flush=True)
    outcome.result()


def _receive(url: str, body: IO[bytes], max_bytes: int, attempts: int = ATTEMPTS) -> None:
    try:
        with web_session(RETRY) as session, session.get(url, stream=True, timeout=(5, 30)) as response:
            response.raise_for_status()
            for chunk in response.iter_content(CHUNK_BYTES):
                body.write(chunk)
                if body.tell() > max_bytes:
                    raise BadBodyError(f"it has more than {max_bytes:,} bytes")
    except requests.exceptions.ChunkedEncodingError:
        if attempts == 1:
            raise
        body.seek(0)
        body.truncate()
        _receive(url, body, max_bytes, attempts - 1)
