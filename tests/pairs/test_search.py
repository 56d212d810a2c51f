import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import polars as pl
import pytest
from pydantic import ValidationError
from socks_proxy import socks_proxy

from microseg.errors import MicrosegError
from microseg.pairs.search import client, queries
from microseg.pairs.search.queries import SearchSettings, search


def page(*snippets, **more):
    return 200, {}, {"query": {"search": [{"title": "页", "snippet": text} for text in snippets]}, **more}


@pytest.fixture
def service(tmp_path, monkeypatch):
    """A local server that gives `replies` in turn. Waits are recorded and not slept."""
    state = SimpleNamespace(replies=[], asked=[], waits=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(dict(parse_qsl(urlsplit(self.path).query), agent=self.headers["User-Agent"]))
            state.language = self.headers["Accept-Language"]
            status, headers, body = state.replies.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    def texts(words=("神马",), kind="mediawiki", offline=False, **settings):
        settings = {kind: [f"http://127.0.0.1:{server.server_port}/"], "patterns": ['"{word}"']} | settings
        state.path = search(words, SearchSettings(**settings), tmp_path, offline)
        return pl.read_parquet(state.path)["text"].to_list()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=lambda: sum(state.waits), sleep=state.waits.append))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.texts, state.port = texts, server.server_port
        yield state
        server.shutdown()


def test_a_wiki_is_paged_politely_and_its_markup_removed(service):
    snippet = "* '''<span class=\"searchmatch\">神马</span>'''：[[疑问词|什么]]的&quot;谐音&quot;"
    service.replies += [page(snippet, **{"continue": {"sroffset": 50, "continue": "-||"}}), page("浮云")]
    assert service.texts(['神马" OR *'], rate=0.5, contact="me@example.org") == ['**神马**：什么的"谐音"', "浮云"]
    first, second = service.asked
    assert (first["srsearch"], first["maxlag"], second["sroffset"]) == ('"神马 OR"', "5", "50")
    assert first["agent"].startswith("microseg/") and "me@example.org" in first["agent"]
    assert service.waits == [0, 2]


def test_a_rerun_asks_nothing_until_the_replies_expire(service):
    service.replies += [page(), page("神马是什么"), page(), page("神马是什么")]
    service.texts(["木有", "神马"])
    stored = service.path.read_bytes()
    assert service.texts(["神马", "木有"]) == ["神马是什么"]
    assert len(service.asked) == 2
    service.texts(["木有", "神马"], expiry_days=0)
    assert (len(service.asked), service.path.read_bytes()) == (4, stored)


@pytest.mark.parametrize(
    "busy", [(429, {"Retry-After": "17"}, b""), (200, {"Retry-After": "17"}, {"error": {"code": "maxlag"}})]
)
def test_a_busy_service_is_given_the_time_it_asks_for(service, busy):
    service.replies += [busy, page("好")]
    assert service.texts() == ["好"]
    assert service.waits == [0, 17]


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ((503, {}, b""), "status 503"),
        ((429, {"Retry-After": "86400"}, b""), "asks for a wait"),
        ((403, {}, b""), "status 403"),
        ((200, {}, {"error": {"code": "readapidenied", "info": "Log in."}}), "readapidenied"),
        (page(warnings={"search": {"warnings": "The search timed out, only partial results are available."}}), "timed"),
        ((200, {}, b"<html>"), "not JSON"),
        ((200, {}, {"batchcomplete": True}), "not a mediawiki search result"),
        ((200, {"Content-Length": "99"}, b"{"), "no whole reply"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (client.REPLY_LIMIT + 1))), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_not_stored_and_the_next_run_resumes(service, failure, message):
    service.replies += [page("甲"), failure, page("乙")]
    with pytest.raises(MicrosegError, match=message):
        service.texts(["a", "b"], retries=0)
    assert set(service.texts(["a", "b"])) == {"甲", "乙"}
    assert [request["srsearch"] for request in service.asked] == ['"a"', '"b"', '"b"']


def test_searxng_is_paged_until_nothing_is_new_and_silent_engines_are_a_failure(service):
    results = 200, {}, {"results": [{"url": "u", "title": "页", "content": "神马是什么"}], "unresponsive_engines": []}
    service.replies += [(200, {}, {"results": [], "unresponsive_engines": [["bing", "timeout"]]}), results, results]
    assert service.texts(kind="searxng", pages=5) == ["神马是什么"]
    assert [request["pageno"] for request in service.asked] == ["1", "1", "2"]


def test_words_can_come_from_discovery(service, tmp_path):
    pl.DataFrame({"informal": ["007"], "formal": ["加班"]}).write_parquet(tmp_path / "new.parquet")
    service.replies.append(page())
    assert service.texts([], words_file=tmp_path / "new.parquet") == []
    assert service.asked[0]["srsearch"] == '"007"'


def test_there_is_no_default_service():
    with pytest.raises(ValidationError, match="name a service"):
        SearchSettings(words=["神马"])


def test_a_suspended_engine_does_not_fail_an_empty_page(service, monkeypatch, capsys):
    suspended = {"unresponsive_engines": [["google", "Suspended: CAPTCHA"]]}
    empty, found = ((200, {}, {"results": hits, **suspended}) for hits in ([], [{"url": "u", "content": "甲"}]))
    service.replies += [found, empty, empty, found, empty]
    assert service.texts(["a", "b"], "searxng") == service.texts(["a", "b"], "searxng") == ["甲"]
    assert len(service.asked) == 3 and service.language.startswith("en")
    assert "suspended engines" in capsys.readouterr().err
    monkeypatch.setattr(queries, "INCONCLUSIVE_DAYS", 0)
    service.texts(["a", "b"], "searxng")
    assert [request["q"] for request in service.asked[3:]] == ['"b"', '"b"']


@pytest.mark.parametrize(("contact", "limit"), [("", 10), ("me@example.org", 200)])
def test_wikimedia_is_asked_just_under_its_limit(service, monkeypatch, contact, limit):
    assert queries.WIKIMEDIA.match("https://zh.wikipedia.org/w/api.php")
    monkeypatch.setattr(queries, "WIKIMEDIA", re.compile("http://127"))
    service.replies += [page(), page()]
    service.texts(["a", "b"], rate=100, contact=contact)
    assert 0.8 * limit < 60 / service.waits[1] < limit


def test_offline_uses_replies_of_any_age_and_sends_nothing(service):
    service.replies.append(page("甲"))
    service.texts(["a"])
    assert service.texts(["a"], offline=True, expiry_days=0) == ["甲"]
    with pytest.raises(MicrosegError, match='no reply to "b" is stored, and searches are off'):
        service.texts(["a", "b"], offline=True)
    assert len(service.asked) == 1


def test_a_search_goes_through_a_socks_proxy(service, monkeypatch):
    service.replies.append(page("甲"))
    with socks_proxy(monkeypatch, "socks", service.port) as hosts:
        assert service.texts() == ["甲"]
    assert len(hosts) == 1
