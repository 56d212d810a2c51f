"""The search services: each turns a query into hits, page by page."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from microseg.files.posts import html_lines
from microseg.pairs.search.client import Client

PAGE_SIZE = 50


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


class _SearxResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearxReply(BaseModel):
    results: list[_SearxResult]


def mediawiki(client: Client, query: str, pages: int) -> Iterator[Hit]:
    request = {"action": "query", "list": "search", "srsearch": query, "srwhat": "text", "srprop": "snippet"}
    options = {"srlimit": PAGE_SIZE, "format": "json", "formatversion": 2, "maxlag": 5}
    onward: dict[str, Any] = {}
    for _ in range(pages):
        reply = _WikiReply.model_validate(client.get(request | options | onward))
        for page in reply.query.search:
            lines = (line for part in page.snippet.split("\n") for line in html_lines(part) if line)
            yield Hit(title=page.title, url=client.url, text=_without_wikitext("\n".join(lines)))
        if not (onward := reply.onward):
            return


def _without_wikitext(snippet: str) -> str:
    """A wiki without a search extension gives snippets of its source. Bold is kept, as in Markdown."""
    unlinked = re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", snippet)
    return re.sub("(?m)^[*#;:]+(?![*]) *", "", unlinked).replace("'''", "**").replace("''", "")


def searxng(client: Client, query: str, pages: int) -> Iterator[Hit]:
    seen: set[str | None] = set()
    for page in range(1, pages + 1):
        reply = _SearxReply.model_validate(client.get({"q": query, "format": "json", "language": "zh", "pageno": page}))
        if not (results := [result for result in reply.results if result.url not in seen]):
            return
        for result in results:
            seen.add(result.url)
            yield Hit(title=result.title or "", url=result.url or "", text=result.content or "")
