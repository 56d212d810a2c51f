"""Proxies, profiles and private folders: the surroundings that a server and its clients meet."""

import os
import sys
import urllib.request
from pathlib import Path

import httpx
import pytest
import requests.utils
from websockets.proxy import get_proxy
from websockets.uri import parse_uri

from microseg.flows.server.address import Address, claimed
from microseg.flows.server.private import private_folder
from microseg.flows.server.proxies import bypass_proxy_for_loopback

OURS = Address("http://127.0.0.1:4200/api", "microseg:secret")


@pytest.fixture(autouse=True)
def _bare_environment(tmp_path, monkeypatch):
    kept = {name: value for name, value in os.environ.items() if "proxy" not in name.lower() and "PREFECT" not in name}
    own = {"HOME": str(tmp_path / "home"), "PREFECT_HOME": str(tmp_path), "DO_NOT_TRACK": "1"}
    monkeypatch.setattr(os, "environ", kept | own)
    monkeypatch.chdir(tmp_path)


def proxy_of(url):
    return requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))


@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy"])
@pytest.mark.parametrize("scheme", ["http", "socks", "socks4", "socks5", "socks5h"])
@pytest.mark.parametrize("exempt", ["", "intranet, fe80::/10"])
def test_a_proxy_gets_downloads_and_no_local_traffic(variable, scheme, exempt):
    os.environ.update({variable: f"{scheme}://proxy:1080", "NO_PROXY": exempt})
    bypass_proxy_for_loopback()
    with httpx.Client(verify=False) as client:
        assert client._transport_for_url(httpx.URL(OURS.url)) is client._transport
    assert get_proxy(parse_uri("ws://127.0.0.1:4200/api/events/in")) is None
    assert proxy_of("http://example.com") == f"{'socks5h' if scheme == 'socks' else scheme}://proxy:1080"
    assert bool(proxy_of("http://intranet")) == (not exempt)


def test_the_system_proxy_of_macos_and_windows_stays_in_use(monkeypatch):
    system = {"https": "http://proxy:7890"}
    monkeypatch.setattr(urllib.request, "getproxies", lambda: urllib.request.getproxies_environment() or dict(system))
    bypass_proxy_for_loopback()
    assert urllib.request.getproxies() == system | {"no": "127.0.0.1,localhost"}


@pytest.mark.parametrize(
    ("command", "variables", "is_ours"),
    [
        ("deployment run train -p recipe=smoke", {}, True),
        ("deployment ls", {"PREFECT_API_URL": "http://localhost:4200/api/"}, True),
        ("deployment ls", {"PREFECT_API_URL": "http://127.0.0.1:4201/api"}, False),
        ("deployment ls", {"PREFECT_PROFILE": "prod"}, False),
        ("--profile prod deployment ls", {}, False),
        ("--no-prompt -p prod deployment ls", {}, False),
        ("deployment ls --profile=prod", {}, False),
        ("transfer --from staging --to prod", {}, False),
    ],
)
def test_the_prefect_command_gets_our_server_unless_another_was_chosen(monkeypatch, command, variables, is_ours):
    from microseg.flows.server.plugin import setup_environment

    os.environ.update(variables)
    monkeypatch.setattr(sys, "argv", ["prefect", *command.split()])
    with claimed(Path(".microseg")) as [folder]:
        OURS.save(folder)
        setup_environment(ctx=None)
    expected = (OURS.url, OURS.secret) if is_ours else (variables.get("PREFECT_API_URL"), None)
    assert (os.environ.get("PREFECT_API_URL"), os.environ.get("PREFECT_API_AUTH_STRING")) == expected


def test_a_folder_that_was_open_to_others_is_closed(tmp_path):
    (folder := tmp_path / "prefect").mkdir()
    folder.chmod(0o777)
    assert private_folder(folder) == folder
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_cannot_be_closed_has_a_stand_in_at_home(tmp_path, monkeypatch):
    (folder := tmp_path / "prefect").mkdir()
    folder.chmod(0o777)
    monkeypatch.setattr(Path, "chmod", lambda *_: None)  # as on FAT
    stand_in = private_folder(folder, create=True)
    assert stand_in.parent == tmp_path / "home" / ".microseg" and stand_in.stat().st_mode & 0o777 == 0o700
    assert private_folder(folder) == stand_in


def test_another_accounts_folder_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert private_folder(tmp_path).parent == tmp_path / "home" / ".microseg"
