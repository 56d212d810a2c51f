"""Pinned data files: from the user's data folder, or downloaded once and checked."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.progress import progress
from microseg.runtime.checksums import file_hash

TIMEOUT_SECONDS = (10, 60)
MAX_BYTES = 64 << 20  # the largest pinned file has 4 MB
RETRY = Retry(total=3, connect=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), retry_after_max=60)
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
            download(pin, path)
        return path


def download(pin: Pin, path: Path) -> None:
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return _save(session, pin, path)
            except requests.RequestException as error:
                if attempt == ATTEMPTS or not isinstance(error, requests.exceptions.ChunkedEncodingError):
                    name = f"{path.parent.name}/{path.name}"
                    raise UnavailableError(
                        f"{name} could not be downloaded ({type(error).__name__}); {_how_to_supply(name, pin)}"
                    ) from None


def _save(session: requests.Session, pin: Pin, path: Path) -> None:
    with session.get(pin.url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        size = response.raw.length_remaining
        with replacing(path) as partial:
            with partial.open("wb") as stream, progress(path.name, size) as advance:
                for chunk in response.iter_content(1 << 16):
                    advance(stream.write(chunk))
                    if stream.tell() > MAX_BYTES:
                        break
            if file_hash(partial) != pin.sha256:
                raise MicrosegError(f"{pin.url}: wrong checksum (SHA-256); nothing was kept. Try again, or use --data")


def _how_to_supply(name: str, pin: Pin) -> str:
    return f"save {pin.url} as DATA/{name} and pass --data DATA (or set MICROSEG_DATA)"
