"""Every request passes here first: pages, the websocket, downloads, uploads and the map's files."""

import os
from urllib.parse import urlsplit
from uuid import uuid4

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from spatialcrime.sharing import Sharing, is_loopback
from spatialcrime.ui.server.visitor import BROWSER_COOKIE

REFUSAL = "Sign-in is not set up, so spatialcrime serves only the computer that it runs on."
POLICY_VIOLATION = 1008
_PROXY_MARKS = ("forwarded", "via", "real-ip", "client-ip", "connecting-ip", "x-original-")


def basemap() -> str | None:
    """A tile URL template. Unset, the browser makes no outside request."""
    return os.environ.get("SPATIALCRIME_BASEMAP") or None


class Gate:
    """Without `shared` settings only this machine is served. With them everyone signs in, this machine included,
    since a proxy on it need not announce itself."""

    def __init__(self, app: ASGIApp, shared: Sharing | None) -> None:
        self.app, self.sign_in = app, None
        if shared:
            # It rests on Streamlit's internals, which an analyst's own computer should not depend on.
            from spatialcrime.ui.server.sign_in import SignIn

            self.sign_in = SignIn(shared)
        self.is_secure = bool(shared and shared.origin.startswith("https:"))
        tiles = urlsplit((basemap() or "").replace("{s}", "*"))
        local = "'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
        self.policy = f"default-src {local}; frame-ancestors 'self'"
        if tiles.netloc:
            self.policy += f"; img-src 'self' data: blob: {tiles.scheme}://{tiles.netloc}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._mark(request, MutableHeaders(scope=message))
            await send(message)

        async def receive_while_admitted() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and self._refusal(request):
                await send({"type": "websocket.close", "code": POLICY_VIOLATION})
                return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
            return message

        if refusal := self._refusal(request):
            reply = WebSocketClose(POLICY_VIOLATION) if scope["type"] == "websocket" else refusal
            return await reply(scope, receive, send_marked)
        if self.sign_in:
            # A proxy may have changed it, and Streamlit refuses a websocket whose Host is not its Origin.
            MutableHeaders(scope=scope)["host"] = urlsplit(self.sign_in.at_start.origin).netloc
        return await self.app(scope, receive_while_admitted, send_marked)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        if self.sign_in:
            return self.sign_in.in_place_of(request)
        return None if _is_local(request) else PlainTextResponse(REFUSAL, 403)

    def _mark(self, request: HTTPConnection, headers: MutableHeaders) -> None:
        headers["content-security-policy"] = self.policy
        # Streamlit calls the map's files public, which would let a proxy's cache hand them to anyone.
        headers["cache-control"] = headers.get("cache-control", "no-store").replace("public", "private")
        if "html" in headers.get("content-type", "") and BROWSER_COOKIE not in request.cookies:
            headers.append("set-cookie", f"{BROWSER_COOKIE}={uuid4().hex}; HttpOnly; Path=/; SameSite=lax")
        if self.sign_in:
            self.sign_in.resume_link(request, headers)
        if self.is_secure:
            cookies = headers.getlist("set-cookie")
            del headers["set-cookie"]
            for cookie in cookies:
                headers.append("set-cookie", f"{cookie}; Secure")


def _is_local(request: HTTPConnection) -> bool:
    """A proxy on this machine relays other machines, and a foreign Host or Origin is another site's page."""
    headers, host = request.headers, request.headers.get("host", "")
    try:
        names = [request.client and request.client.host, urlsplit(f"//{host}").hostname]
    except ValueError:
        return False
    is_relayed = any(mark in name for name in headers for mark in _PROXY_MARKS)
    is_own_page = all(origin.partition("://")[2] == host for origin in headers.getlist("origin"))
    return all(map(is_loopback, names)) and is_own_page and not is_relayed
