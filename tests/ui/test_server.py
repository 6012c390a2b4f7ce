"""The gate is called directly with made-up requests: nothing here opens a socket."""

import asyncio
import json
import time

import pytest
from starlette.responses import PlainTextResponse
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from spatialcrime import SpatialCrimeError
from spatialcrime.paths import DASHBOARD
from spatialcrime.sharing import sharing
from spatialcrime.ui.server.gate import Gate
from tests.helpers.provider import ANA, BEN, share

ORIGIN = "https://crime.example"
DATA = PlainTextResponse("crime data", headers={"Cache-Control": "public", "Set-Cookie": "name=value"})
PATHS = ["/", "/spots", "/media/1.csv", "/component/geometry/1.json", "/_stcore/upload_file/1/2", "/_stcore/metrics"]


def first_reply(client="192.0.2.7", kind="http", path="/", gate=None, **headers):
    sent = []

    async def send(message):
        sent.append(message)

    headers = {"host": "localhost:8501"} | headers
    pairs = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "client": client and (client, 50000), "headers": pairs, "path": path, "query_string": b""}
    asyncio.run((gate or Gate(DATA, sharing()))(scope, None, send))
    return sent[0]


def cookie(email=ANA, hours_ago=0, secret=None, **claims):
    claims = {"email": email, "origin": ORIGIN, "iat": time.time() - 3600 * hours_ago} | claims
    signed = create_signed_value(secret or get_cookie_secret(), "_streamlit_user", json.dumps(claims))
    return f"_streamlit_user={signed.decode()}"


@pytest.mark.parametrize("client", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_this_machine_is_served(client):
    reply = first_reply(client, origin="http://localhost:8501")
    assert reply["status"] == 200
    assert b"default-src 'self'" in dict(reply["headers"])[b"content-security-policy"]


@pytest.mark.parametrize(
    ("client", "headers"),
    [
        ("192.0.2.7", {}),
        (None, {}),
        ("127.0.0.1", {"x_forwarded_for": "192.0.2.7"}),
        ("127.0.0.1", {"x_forwarded_proto": "https"}),
        ("127.0.0.1", {"cf_connecting_ip": "192.0.2.7"}),
        ("127.0.0.1", {"host": "crime.example"}),
        ("127.0.0.1", {"host": "["}),
        ("127.0.0.1", {"origin": ORIGIN}),
        ("127.0.0.1", {"origin": "http://localhost:3000"}),
    ],
)
def test_without_sign_in_everyone_else_is_refused(client, headers):
    assert first_reply(client, **headers)["status"] == 403
    assert first_reply(client, "websocket", **headers)["type"] == "websocket.close"


@pytest.mark.parametrize("email", [ANA, ANA.upper(), BEN])
def test_listed_people_are_served_and_no_proxy_may_keep_it(empty_home, email):
    share(empty_home)
    reply = first_reply(cookie=cookie(email, 15), origin=ORIGIN, x_forwarded_for="192.0.2.7")
    assert reply["status"] == 200
    assert {(b"cache-control", b"private"), (b"set-cookie", b"name=value; Secure")} < set(reply["headers"])


@pytest.mark.parametrize(
    ("status", "claims"),
    [
        (401, None),
        (401, {"secret": "another server's"}),
        (401, {"hours_ago": 17}),
        (401, {"origin": "https://other.example"}),
        (403, {"email": "cy@police.example"}),
        (403, {"email": "ben@not-analysis.police.example"}),
        (403, {"email": "ben@elsewhere.example@analysis.police.example"}),
        (403, {"email": "ben@analy\u017fis.police.example"}),
        (403, {"email": None}),
        (403, {"email_verified": False}),
        (403, {"email_verified": "false"}),
    ],
)
def test_a_shared_server_serves_nothing_to_others_even_on_its_own_machine(empty_home, status, claims):
    share(empty_home)
    headers = {"cookie": cookie(**claims)} if claims else {}
    for client in ("127.0.0.1", "192.0.2.7"):
        assert {first_reply(client, path=path, **headers)["status"] for path in PATHS} == {status}
        for path in ("/_stcore/stream", "/_stcore/health"):
            assert first_reply(client, "websocket", path, **headers)["type"] == "websocket.close"


def test_another_sites_page_cannot_use_a_visitors_sign_in(empty_home):
    share(empty_home)
    assert first_reply(kind="websocket", cookie=cookie(), origin="https://other.example")["type"] == "websocket.close"


def test_lost_or_broken_settings_lock_everyone_out(empty_home):
    share(empty_home)
    gate, file = Gate(DATA, sharing()), empty_home / "secrets.toml"
    for damage in (lambda: file.write_text("[auth"), file.unlink):
        damage()
        assert first_reply("127.0.0.1", gate=gate, cookie=cookie())["status"] == 503


@pytest.mark.parametrize("link", ["//other.example/x", "https://other.example", "/%5Cother.example", "@other.example"])
def test_a_sign_in_returns_only_to_this_server(empty_home, link):
    share(empty_home)
    reply = first_reply(path="/oauth2callback", cookie=f"spatialcrime_link={link}")
    assert dict(reply["headers"])[b"location"].decode().startswith(f"{ORIGIN}/")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"allow": []}, "must list who may sign in"),
        ({"allow": ["*"]}, "allow must be a list"),
        ({"allow": ANA}, "allow must be a list"),
        ({"client_id": ""}, "lacks client_id"),
        ({"cookie_secret": "change me"}, "32 random characters"),
        ({"url": "http://crime.example"}, "redirect_uri must start with https"),
        ({"redirect_uri": ORIGIN}, "followed by /oauth2callback"),
        ({"provider": "https://login.microsoftonline.com/common/v2.0"}, "your own tenant"),
    ],
)
def test_unsafe_settings_are_refused(empty_home, changes, message):
    share(empty_home, **changes)
    with pytest.raises(SpatialCrimeError, match=message):
        sharing()


@pytest.mark.parametrize("page", sorted((DASHBOARD / "pages").glob("*.py")), ids=lambda path: path.stem)
def test_a_page_started_without_the_gate_draws_nothing(page):
    assert AppTest.from_file(page, default_timeout=60).run().main.children == {}
