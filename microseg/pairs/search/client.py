"""A polite HTTP client for search services: rate-limited, patient when told to wait, and wary of large replies."""

import json
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from microseg.errors import MicrosegError

BUSY_STATUSES = (429, 500, 502, 503, 504)
BUSY_CODES = ("maxlag", "ratelimited", "cirrussearch-too-busy-error", "cirrussearch-backend-error")  # with status 200
LONGEST_WAIT = 300  # seconds
REPLY_LIMIT = 8 << 20  # bytes, once decompressed
Reply = TypeVar("Reply")


class BusyError(Exception):
    """A failure that may pass, and the seconds that the service asked for."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


@dataclass
class Client:
    url: str
    session: requests.Session
    rate: float  # requests a second
    timeout: float
    retries: int
    _ready: float = field(default=0.0, init=False)

    def get(self, parameters: Mapping[str, Any], parse: Callable[[dict[str, Any]], Reply]) -> Reply:
        """What `parse` makes of the service's JSON object; it may raise BusyError. No failure passes for a reply."""
        for attempt in range(self.retries + 1):
            time.sleep(max(0.0, self._ready - time.monotonic()))
            try:
                return parse(self._request(parameters))
            except BusyError as busy:
                cause, wait = str(busy), max(busy.wait, min(2 ** (attempt + 1) / self.rate, LONGEST_WAIT))
            finally:
                self._ready = time.monotonic() + 1 / self.rate
            if wait > LONGEST_WAIT:
                cause += f", and asks for a wait of {wait:.0f} s"
                break
            if attempt < self.retries:
                print(f"{self.url}: {cause}; trying again in {wait:.0f} s", file=sys.stderr, flush=True)
            self._ready = time.monotonic() + wait
        raise MicrosegError(f"{self.url}: {cause}; run again later, and the search goes on from here")

    def _request(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        try:
            with self.session.get(self.url, params=parameters, timeout=self.timeout, stream=True) as response:
                if response.status_code in BUSY_STATUSES:
                    cause = "limiting this address" if response.status_code == 429 else "busy"
                    raise BusyError(f"{cause} (status {response.status_code})", _retry_after(response))
                if not response.ok:
                    raise MicrosegError(
                        f"{self.url}: status {response.status_code}; check the address, and that it serves JSON"
                    )
                reply = self._read(response)
        except (requests.RequestException, ValueError) as error:  # the second is for a malformed proxy
            raise BusyError(f"no whole reply ({type(error).__name__})") from None
        if problem := reply.get("error"):
            code, info = (problem.get("code"), problem.get("info")) if isinstance(problem, dict) else (problem, "")
            if code in BUSY_CODES:
                raise BusyError(f"busy ({code})", _retry_after(response))
            raise MicrosegError(
                f'{self.url}: refused the search with "{code}" {info}; check the address and its access rules'
            )
        return reply

    def _read(self, response: requests.Response) -> dict[str, Any]:
        body, deadline = bytearray(), time.monotonic() + self.timeout
        for chunk in response.iter_content(1 << 12):
            body += chunk
            if len(body) > REPLY_LIMIT:
                raise MicrosegError(
                    f"{self.url}: a reply is over the limit of {REPLY_LIMIT >> 20} MB; check the address"
                )
            if time.monotonic() > deadline:
                raise BusyError(f"no whole reply in {self.timeout:g} s")
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise MicrosegError(f"{self.url}: the reply is not JSON; give the address of the API, such as …/w/api.php")
        return reply


def _retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
