import base64

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from microseg.flows.server.guard import Guard

HERE = "127.0.0.1:4200"


def basic(credential):
    return {"Authorization": "Basic " + base64.b64encode(credential.encode()).decode()}


SECRET, TICKET = basic("user:secret"), basic("ticket")
FOREIGN = [
    {"Host": "example.com:4200"},
    {"Host": "127.0.0.1.example.com"},
    {"Host": "example.com", "Origin": "http://example.com"},
    {"Origin": "http://example.com"},
    {"Origin": "http://127.0.0.1:8000"},
    {"Origin": "null"},
]


@pytest.fixture
def client():
    async def greet(socket):
        await socket.accept()
        await socket.send_text("inside")
        await socket.close()

    anything = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "POST"])
    app = Starlette(routes=[anything, WebSocketRoute("/{path:path}", greet)])
    return TestClient(Guard(app, "user:secret", "ticket"), base_url=f"http://{HERE}")


def reaches(client, headers, path="/api/events"):
    """Whether a GET, a POST and a websocket get inside."""
    try:
        with client.websocket_connect(f"ws://{HERE}{path}", headers=dict(headers)) as socket:
            heard = socket.receive_text()
    except WebSocketDisconnect:
        heard = None
    replies = [client.request(method, path, headers=headers).text for method in ("GET", "POST")]
    return [text == "inside" for text in (*replies, heard)]


@pytest.mark.parametrize("headers", [{}, {"Origin": f"http://{HERE}"}, {"Host": "localhost:8000"}])
def test_the_secret_admits_from_this_machine_or_through_a_tunnel(client, headers):
    assert all(reaches(client, SECRET | headers))


@pytest.mark.parametrize("headers", [{}, basic("user:wrong"), basic(""), TICKET, {"Authorization": "Bearer"}])
@pytest.mark.parametrize("path", ["/", "/api/health", "/api/events"])
def test_nothing_else_admits(client, headers, path):
    assert not any(reaches(client, headers, path))


@pytest.mark.parametrize("headers", FOREIGN)
def test_a_foreign_host_or_origin_is_refused_even_with_the_secret(client, headers):
    assert not any(reaches(client, SECRET | headers))
    assert client.post("/sign-in", headers=TICKET | headers).status_code == 403


def test_a_ticket_is_exchanged_for_the_secret_once(client):
    assert client.post("/sign-in", headers=TICKET).text == SECRET["Authorization"].removeprefix("Basic ")
    assert client.post("/sign-in", headers=TICKET).status_code == 401
    assert client.post("/sign-in", headers=SECRET).status_code == 200


def test_the_cookie_which_other_ports_receive_admits_only_to_static_files(client):
    assert "HttpOnly" in client.post("/sign-in", headers=TICKET).headers["set-cookie"]
    assert reaches(client, {}, "/page") == [True, False, False]
    assert not any(reaches(client, {}))
    assert not any(reaches(client, basic(client.cookies["microseg-4200"])))
    assert client.post("/sign-in").status_code == 401


def test_no_page_can_be_framed(client):
    assert client.get("/", headers=SECRET).headers["X-Frame-Options"] == "DENY"
