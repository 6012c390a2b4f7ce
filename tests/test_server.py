"""The guard is called directly with made-up requests: nothing here opens a socket."""

import asyncio

import pytest
from starlette.responses import PlainTextResponse

from spatialcrime.ui.server import LocalOnly


def first_reply(client, kind="http", **headers):
    sent = []

    async def send(message):
        sent.append(message)

    headers = {"host": "localhost:8501"} | headers
    pairs = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "client": client and (client, 50000), "headers": pairs}
    asyncio.run(LocalOnly(PlainTextResponse("crime data"))(scope, None, send))
    return sent[0]


@pytest.mark.parametrize("client", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_this_machine_is_served(client):
    reply = first_reply(client, origin="http://127.0.0.1:8501")
    assert reply["status"] == 200
    assert b"default-src 'self'" in dict(reply["headers"])[b"content-security-policy"]


@pytest.mark.parametrize(
    ("client", "headers"),
    [
        ("192.0.2.7", {}),
        (None, {}),
        ("127.0.0.1", {"x_forwarded_for": "192.0.2.7"}),
        ("127.0.0.1", {"host": "crime.example"}),
        ("127.0.0.1", {"host": "["}),
        ("127.0.0.1", {"origin": "https://crime.example"}),
    ],
)
def test_everyone_else_is_refused(client, headers):
    assert first_reply(client, **headers)["status"] == 403
    assert first_reply(client, "websocket", **headers)["type"] == "websocket.close"
