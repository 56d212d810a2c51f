"""Text that may explain some words, from wikis and search engines, by the paper's pattern queries."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Self

import polars as pl
from filelock import FileLock
from pydantic import Field, ValidationError, model_validator

from microseg.corpus.web import web_session
from microseg.errors import MicrosegError
from microseg.files.atomic import replacing
from microseg.pairs.read import read_words
from microseg.pairs.search.client import Client
from microseg.pairs.search.services import Hit, InconclusiveError, mediawiki, searxng
from microseg.progress import progress
from microseg.settings import StrictSettings
from microseg.store.locks import waiting_for
from microseg.store.steps import digest

Address = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")]
Service = Callable[[Client, str, int], Iterator[Hit]]
_HITS = pl.List(pl.Struct({"title": pl.String, "url": pl.String, "text": pl.String}))
REPLY = pl.Schema({"service": pl.String(), "query": pl.String(), "fetched": pl.Datetime("us", "UTC"), "hits": _HITS})
INCONCLUSIVE_DAYS = 1  # the life of a reply whose `hits` are null
WIKIMEDIA = re.compile(
    r"https?://(?:[\w-]+\.)*(?:wik(?:ipedia|tionary|iversity|ibooks|inews|iquote|isource|ivoyage|idata|imedia)"
    r"|mediawiki)\.org\b"
)
WIKIMEDIA_RATES = {"anonymous": 9 / 60, "with a contact": 190 / 60}  # under its limits of 10 and 200 a minute


class SearchSettings(StrictSettings):
    mediawiki: tuple[Address, ...] = ()  # each wiki's api.php
    searxng: tuple[Address, ...] = ()  # each instance's root
    words: tuple[str, ...] = ()
    words_file: Path | None = None  # a word on each line, or what `microseg discover` wrote
    patterns: tuple[Annotated[str, Field(pattern=r"\{word\}")], ...] = (
        '"{word}" "的意思"',
        '"{word}" "也称"',
        '"{word}" "谐音"',
        '"{word}"',  # for X(Y), since engines ignore punctuation
    )
    pages: int = Field(2, ge=1)  # for each query
    expiry_days: float = Field(30, ge=0, le=36_500)
    rate: float = Field(1, gt=0)  # requests a second to each service
    timeout: float = Field(30, gt=0)
    retries: int = Field(4, ge=0, le=20)
    contact: str = Field("", pattern=r"^[ -~]*$")  # an e-mail or web address for the User-Agent, as Wikimedia asks

    @model_validator(mode="after")
    def _names_a_service(self) -> Self:
        if not (self.mediawiki or self.searxng):
            raise ValueError("name a service to search: mediawiki or searxng")
        return self


def search(words: Sequence[str], settings: SearchSettings, cache: Path, offline: bool = False) -> Path:
    """A Parquet file of the hits for these words and those in the settings, with each snippet in `text`.

    Only a query without a fresh reply under `cache` is sent. The file's bytes change only when the replies do.
    When `offline`, nothing is sent: a stored reply serves whatever its age, and a missing one is an error.
    """
    listed = read_words(settings.words_file) if settings.words_file else []
    queries = _queries([*words, *settings.words, *listed], settings.patterns)
    services: list[tuple[Service, str]] = [(mediawiki, url) for url in settings.mediawiki]
    services += [(searxng, url.rstrip("/").removesuffix("/search") + "/search") for url in settings.searxng]
    (cache / "replies").mkdir(parents=True, exist_ok=True)
    replies = [REPLY.to_frame()]
    with (
        waiting_for(FileLock(cache / "lock"), f"another search that is using {cache}"),
        web_session() as session,
        progress("searching", len(services) * len(queries)) as advance,
    ):
        contact = settings.contact or "slang dictionary bot"
        session.headers["User-Agent"] = f"microseg/{version('microseg')} ({contact}) {session.headers['User-Agent']!s}"
        session.headers["Accept-Language"] = "en, zh;q=0.9"  # SearXNG's limiter refuses a request without one
        for service, url in services:
            client = Client(url, session, _rate(url, settings), settings.timeout, settings.retries)
            for query in queries:
                replies.append(_reply(service, client, query, settings, cache / "replies", offline))
                advance(1)
    found = pl.concat(replies)
    if count := found["hits"].null_count():
        print(f"{count} queries found nothing while SearXNG had suspended engines; kept for a day", file=sys.stderr)
    hits = found.select("service", "hits").explode("hits").unnest("hits").filter(pl.col("text") != "")
    result = cache / digest([[url for _, url in services], queries, settings.pages])[:16] / "search.parquet"
    with replacing(result) as partial:
        hits.unique().sort(pl.all()).write_parquet(partial)
    return result


def _rate(url: str, settings: SearchSettings) -> float:
    has_contact = re.search("@|https?://", settings.contact) is not None
    limit = WIKIMEDIA_RATES["with a contact" if has_contact else "anonymous"]
    return min(settings.rate, limit) if WIKIMEDIA.match(url) else settings.rate


def _queries(words: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """Only a word's letters and digits are sent, so that it cannot end its quotation or act as an operator."""
    plain = sorted({text for word in words if (text := re.sub(r"[\W_]+", " ", word).strip())})
    return [pattern.replace("{word}", word) for word in plain for pattern in patterns]


def _reply(
    service: Service, client: Client, query: str, settings: SearchSettings, folder: Path, offline: bool
) -> pl.DataFrame:
    """One row with all of a query's hits, stored only once every page has arrived."""
    path = folder / f"{digest([client.url, query, settings.pages])[:32]}.parquet"
    try:
        stored = pl.read_parquet(path, glob=False)
        days = min(settings.expiry_days, INCONCLUSIVE_DAYS) if stored["hits"].has_nulls() else settings.expiry_days
        if offline or datetime.now(UTC) - stored["fetched"].item() < timedelta(days=days):
            return stored
    except (FileNotFoundError, pl.exceptions.PolarsError):
        pass  # a missing or damaged reply is asked for again
    if offline:
        raise MicrosegError(f"{client.url}: no reply to {query} is stored, and searches are off; run without --offline")
    try:
        hits = [hit.model_dump() for hit in service(client, query, settings.pages)]
    except InconclusiveError:
        hits = None
    except ValidationError:
        raise MicrosegError(
            f"{client.url}: the reply is not a {service.__name__} search result; check the address"
        ) from None
    reply = pl.DataFrame([(client.url, query, datetime.now(UTC), hits)], schema=REPLY, orient="row")
    with replacing(path) as partial:
        reply.write_parquet(partial)
    return reply
