import hashlib
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from socks_proxy import socks_proxy

from microseg.corpus import download
from microseg.corpus.download import Fetcher, Pin, UnavailableError
from microseg.errors import MicrosegError

BODY = "好 吧\n".encode() * 100
NAME = "set/file.txt"


class Handler(BaseHTTPRequestHandler):
    """Answers each request as the server's script says, and repeats the script's last step."""

    def do_GET(self):
        script = self.server.script
        step = script[min(self.server.requests, len(script) - 1)]
        self.server.requests += 1
        if step == "silent":
            self.server.over.wait()
        elif isinstance(step, int):
            self.send_error(step)
        else:
            self.send_response(200)
            self.send_header("Content-Length", "many" if step == "odd length" else str(len(BODY)))
            self.end_headers()
            self.wfile.write({"broken": BODY[:9], "stalled": BODY[:9], "wrong": BODY[::-1]}.get(step, BODY))
            if step == "stalled":
                self.server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.over = ["good"], 0, threading.Event()
        pin = Pin(f"http://127.0.0.1:{server.server_port}/file.txt", hashlib.sha256(BODY).hexdigest())
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "pins", lambda: {NAME: pin})
        monkeypatch.setattr(download, "RETRY", download.RETRY.new(backoff_factor=0))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_again_when_damaged(server, tmp_path):
    path = Fetcher(tmp_path).fetch(NAME)
    assert Fetcher(tmp_path, offline=True).fetch(NAME) == Fetcher(tmp_path).fetch(NAME) == path
    assert (path.read_bytes(), server.requests) == (BODY, 1)
    path.write_bytes(BODY[:5])
    assert (Fetcher(tmp_path).fetch(NAME).read_bytes(), server.requests) == (BODY, 2)


@pytest.mark.parametrize("script", [[503, 429, "good"], ["broken", "broken", "good"], ["odd length"]])
def test_passing_faults_are_overcome(server, tmp_path, script):
    server.script = script
    assert (Fetcher(tmp_path).fetch(NAME).read_bytes(), server.requests) == (BODY, len(script))


@pytest.mark.parametrize(("step", "requests"), [(404, 1), (500, 4), ("broken", 3)])
def test_lasting_faults_say_how_to_supply_the_file(server, tmp_path, step, requests):
    server.script = [step]
    with pytest.raises(UnavailableError, match=r"set/file\.txt could not be downloaded.*--data"):
        Fetcher(tmp_path).fetch(NAME)
    assert (files(tmp_path), server.requests) == ([], requests)


@pytest.mark.parametrize("step", ["silent", "stalled"])
def test_a_server_that_stops_answering_is_named_and_given_up(server, tmp_path, monkeypatch, capsys, step):
    monkeypatch.setattr(download, "PATIENCE_SECONDS", 0.1)
    server.script = [step]
    with pytest.raises(UnavailableError, match="TimeoutError"):
        Fetcher(tmp_path).fetch(NAME)
    assert "Downloading http://127.0.0.1" in capsys.readouterr().err
    assert not (tmp_path / NAME).exists()


@pytest.mark.parametrize("change", ["a day passes", "another proxy"])
def test_a_slow_failure_is_not_waited_for_again_until_something_changes(server, tmp_path, monkeypatch, change):
    with monkeypatch.context() as patch:
        patch.setattr(download, "PATIENCE_SECONDS", 0.1)
        server.script = ["silent"]
        with pytest.raises(UnavailableError):
            Fetcher(tmp_path).fetch(NAME)
    server.script = ["good"]
    with pytest.raises(UnavailableError, match=r"in the last 24 hours; delete .* to try again"):
        Fetcher(tmp_path).fetch(NAME)
    if change == "a day passes":
        os.utime(*files(tmp_path), (0, time.time() - 25 * 3600))
    else:
        monkeypatch.setenv("ftp_proxy", "http://127.0.0.1")
    assert Fetcher(tmp_path).fetch(NAME).read_bytes() == BODY


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used_and_looks_the_host_up(server, tmp_path, monkeypatch, scheme):
    pin = download.pins()[NAME]
    monkeypatch.setattr(download, "pins", lambda: {NAME: pin._replace(url=pin.url.replace("127.0.0.1", "localhost"))})
    with socks_proxy(monkeypatch, scheme, server.server_port) as hosts:
        assert Fetcher(tmp_path).fetch(NAME).read_bytes() == BODY
    assert hosts == [b"localhost"]


def test_a_wrong_checksum_keeps_nothing_and_is_not_mistaken_for_absence(server, tmp_path):
    server.script = ["wrong"]
    with pytest.raises(MicrosegError, match="wrong checksum") as caught:
        Fetcher(tmp_path).fetch(NAME)
    assert not isinstance(caught.value, UnavailableError)
    assert files(tmp_path) == []


def test_offline_never_asks(server, tmp_path):
    with pytest.raises(UnavailableError, match="downloads are off"):
        Fetcher(tmp_path, offline=True).fetch(NAME)
    assert server.requests == 0


def test_a_data_folder_replaces_downloading_and_is_checked(server, tmp_path):
    fetcher, path = Fetcher(tmp_path / "downloads", tmp_path / "data"), tmp_path / "data" / NAME
    with pytest.raises(UnavailableError, match="no such file"):
        fetcher.fetch(NAME)
    path.parent.mkdir(parents=True)
    path.write_bytes(BODY[:5])
    with pytest.raises(MicrosegError, match="wrong checksum"):
        fetcher.fetch(NAME)
    path.write_bytes(BODY)
    assert (fetcher.fetch(NAME), server.requests) == (path, 0)
