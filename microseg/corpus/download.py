"""Pinned data files: from the user's data folder, or downloaded once and checked."""

import hashlib
import json
import sys
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Thread
from typing import NamedTuple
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
            if self.offline:
                raise UnavailableError(f"{name} is not here and downloads are off; {_how_to_supply(name, pin)}")
            _download(name, pin, path)
        return path


def _download(name: str, pin: Pin, path: Path) -> None:
    """A slow failure leaves a mark, so that scheduled runs do not each wait for it. Another proxy gets a new try."""
    proxies = hashlib.sha256(repr(sorted(getproxies().items())).encode()).hexdigest()[:8]
    mark, started = path.with_name(f"{path.name}.failed-{proxies}"), time.time()
    if mark.exists() and 0 <= started - mark.stat().st_mtime < SKIP_HOURS * 3600:
        raise UnavailableError(
            f"{name} could not be downloaded in the last {SKIP_HOURS} hours; "
            f"delete {mark} to try again now, or {_how_to_supply(name, pin)}"
        )
    print(f"Downloading {pin.url}", file=sys.stderr, flush=True)
    try:
        body = _watched_body(pin.url)
    except (OSError, ValueError) as error:  # requests raises the first, and a malformed proxy the second
        if time.time() - started > PATIENCE_SECONDS / 4:
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        raise UnavailableError(
            f"{name} could not be downloaded ({type(error).__name__}); {_how_to_supply(name, pin)}"
        ) from None
    if hashlib.sha256(body).hexdigest() != pin.sha256:
        raise MicrosegError(f"{pin.url}: wrong checksum (SHA-256); nothing was kept. Try again, or use --data")
    with replacing(path) as partial:
        partial.write_bytes(body)
    mark.unlink(missing_ok=True)


def _watched_body(url: str) -> bytearray:
    """A socket's timeout bounds neither DNS, nor a host's many addresses, nor a trickle. So a thread does the work."""
    body, outcome = bytearray(), Future[None]()

    def receive() -> None:
        try:
            _receive(url, body)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=receive, daemon=True).start()
    size = 0
    while not wait([outcome], PATIENCE_SECONDS).done:
        if len(body) == size:
            raise TimeoutError
        size = len(body)
        print(f"Downloading {url}: {size >> 10:,} KB so far", file=sys.stderr, flush=True)
    outcome.result()
    return body


def _receive(url: str, body: bytearray, attempts: int = ATTEMPTS) -> None:
    try:
        with web_session(RETRY) as session, session.get(url, stream=True, timeout=(5, 30)) as response:
            response.raise_for_status()
            for chunk in response.iter_content(CHUNK_BYTES):
                body += chunk
                if len(body) > MAX_BYTES:
                    break
    except requests.exceptions.ChunkedEncodingError:
        if attempts == 1:
            raise
        body.clear()
        _receive(url, body, attempts - 1)


def _how_to_supply(name: str, pin: Pin) -> str:
    return f"save {pin.url} as DATA/{name} and pass --data DATA (or set MICROSEG_DATA)"
