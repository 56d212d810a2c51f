"""The search services: each turns a query into hits, page by page."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from microseg.files.posts import html_lines
from microseg.pairs.search.client import BusyError, Client

PAGE_SIZE = 50


class InconclusiveError(Exception):
    """Nothing was found, but some engines are suspended, as they may be for days."""


class Hit(BaseModel):
    title: str = ""
    url: str = ""
    text: str = ""


class _WikiPage(BaseModel):
    title: str
    snippet: str = ""


class _WikiQuery(BaseModel):
    search: list[_WikiPage]


class _WikiReply(BaseModel):
    query: _WikiQuery
    onward: dict[str, Any] = Field({}, alias="continue")
    warnings: dict[str, Any] = {}  # by module


class _SearxResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearxReply(BaseModel):
    results: list[_SearxResult]
    unresponsive_engines: list[tuple[str, str]] = []  # each one's name, and why


def mediawiki(client: Client, query: str, pages: int) -> Iterator[Hit]:
    request = {"action": "query", "list": "search", "srsearch": query, "srwhat": "text", "srprop": "snippet"}
    options = {"srlimit": PAGE_SIZE, "format": "json", "formatversion": 2, "maxlag": 5}
    onward: dict[str, Any] = {}
    for _ in range(pages):
        reply = client.get(request | options | onward, _wiki_reply)
        for page in reply.query.search:
            lines = (line for html in page.snippet.split("\n") for line in html_lines(html) if line)
            yield Hit(title=page.title, url=client.url, text=_without_wikitext("\n".join(lines)))
        if not (onward := reply.onward):
            return


def _wiki_reply(fields: dict[str, Any]) -> _WikiReply:
    """A search that runs out of time has status 200, a warning, and some or none of its results."""
    reply = _WikiReply.model_validate(fields)
    warning = str(reply.warnings.get("search", ""))
    if warning and (not reply.query.search or re.search("timed?.?out|partial", warning, re.IGNORECASE)):
        raise BusyError(f"its search did not finish ({warning[:200]})")
    return reply


def _without_wikitext(snippet: str) -> str:
    """A wiki without a search extension gives snippets of its source. Bold is kept, as in Markdown."""
    unlinked = re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", snippet)
    return re.sub("(?m)^[*#;:]+(?![*]) *", "", unlinked).replace("'''", "**").replace("''", "")


def searxng(client: Client, query: str, pages: int) -> Iterator[Hit]:
    seen: set[str | None] = set()
    for page in range(1, pages + 1):
        request = {"q": query, "format": "json", "language": "zh", "locale": "en", "pageno": page}
        reply = client.get(request, _first_searx_page if page == 1 else _SearxReply.model_validate)
        if not (results := [result for result in reply.results if result.url not in seen]):
            return
        for result in results:
            seen.add(result.url)
            yield Hit(title=result.title or "", url=result.url or "", text=result.content or "")


def _first_searx_page(fields: dict[str, Any]) -> _SearxReply:
    """The reasons are prose, in the language of the request's `locale`."""
    reply = _SearxReply.model_validate(fields)
    if reply.results or not reply.unresponsive_engines:
        return reply
    if failed := [f"{name}: {why}" for name, why in reply.unresponsive_engines if not why.startswith("Suspended")]:
        raise BusyError(f"no results, as its engines did not answer ({', '.join(failed)})")
    raise InconclusiveError
