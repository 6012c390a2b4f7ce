"""Starting the server, and keeping it to this machine."""

import ipaddress
import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from spatialcrime.errors import InputError
from spatialcrime.paths import DASHBOARD

REFUSAL = "spatialcrime has no sign-in, so it serves only the computer that it runs on."
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def basemap() -> str | None:
    """A tile URL template. Unset, the browser makes no outside request."""
    return os.environ.get("SPATIALCRIME_BASEMAP") or None


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def serve(host: str, port: int | None) -> None:
    if not is_loopback(host):
        raise InputError(f"{REFUSAL} Leave out --host, or give 127.0.0.1.")
    if port is not None and not 0 < port < 2**16:
        raise InputError("--port must be from 1 to 65535.")
    from streamlit.web.cli import main

    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    main(["run", str(DASHBOARD / "app.py"), *options], prog_name="streamlit")


class LocalOnly:
    """Refuses visitors from other machines, whatever address the server listens on."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        tiles = urlsplit((basemap() or "").replace("{s}", "*"))
        local = "'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
        self.policy = f"default-src {local}; frame-ancestors 'self'"
        if tiles.netloc:
            self.policy += f"; img-src 'self' data: blob: {tiles.scheme}://{tiles.netloc}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = self.policy
            await send(message)

        if scope["type"] == "lifespan" or _is_local(scope):
            await self.app(scope, receive, send_with_policy)
        else:
            refusal = WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse(REFUSAL, 403)
            await refusal(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    """A proxy on this machine relays other machines, and a foreign Host or Origin is another site's page."""
    headers = Headers(scope=scope)
    addresses = ["//" + headers.get("host", ""), *headers.getlist("origin")]
    try:
        hosts = [(scope.get("client") or [None])[0], *(urlsplit(address).hostname for address in addresses)]
    except ValueError:
        return False
    return all(map(is_loopback, hosts)) and not any(name in headers for name in _PROXY_HEADERS)
