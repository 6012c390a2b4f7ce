"""Sign-in in front of Streamlit. It uses the routes and the cookie of `st.login`, which by itself guards only what
a script draws, and forgets the link that the visitor came by."""

import json
import logging
import time
from html import escape
from string import Template
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from spatialcrime.errors import InputError
from spatialcrime.paths import ASSETS
from spatialcrime.sharing import CALLBACK, Sharing, sharing

# Long enough for a working day, and over by the next. Streamlit's own cookie lasts 30 days.
HOURS_SIGNED_IN = 16
_START, _LINK_COOKIE, _LINK_SECONDS = "/auth/start", "spatialcrime_link", 900
_OPEN_PATHS = ("/auth/login", "/auth/logout", CALLBACK, "/_stcore/health")


class SignIn:
    """The provider is fixed at the start. The allow-list is read anew for every request."""

    def __init__(self, at_start: Sharing) -> None:
        self.at_start, self.base = at_start, urlsplit(at_start.url).path
        self.page = Template((ASSETS / "sign-in.html").read_text(encoding="utf-8"))
        self.logo = (ASSETS / "logo.svg").read_text(encoding="utf-8")

    def in_place_of(self, request: HTTPConnection) -> Response | None:
        """What the visitor gets instead of what they asked for. None lets the request through."""
        path = request.scope["path"]
        if request.scope["type"] == "http" and path in [self.base + known for known in _OPEN_PATHS]:
            return None
        if path == self.base + _START:
            reply = RedirectResponse(generate_login_redirect_url("default"), 302)
            link = quote(request.query_params.get("link", ""), safe="")
            reply.set_cookie(_LINK_COOKIE, link, _LINK_SECONDS, path=self.base + CALLBACK, httponly=True)
            return reply
        if (now := _current_settings()) is None:
            return self._page(request, 503, "The server’s sign-in settings need repair. Tell its administrator.")
        claims, origins = self._claims(request), request.headers.getlist("origin")
        if not claims or any(origin != self.at_start.origin for origin in origins):
            return self._page(request, 401, "Sign in with your work account to see this page.")
        if not now.admits(claims):
            who = claims.get("email") or "An account without an email address"
            message = f"{who} has no access. Ask the server’s administrator to add you."
            return self._page(request, 403, message, "Use another account")
        return None

    def resume_link(self, request: HTTPConnection, reply: MutableHeaders) -> None:
        """Back from the provider, the visitor goes on to the page that they asked for. It is always on this server."""
        if request.scope["path"] == self.base + CALLBACK and (link := request.cookies.get(_LINK_COOKIE)):
            safe_link = quote(unquote(link).lstrip("/"), safe="/?&=%+")
            reply["location"] = f"{self.at_start.origin}/{safe_link}"
            reply.append("set-cookie", f"{_LINK_COOKIE}=; Max-Age=0; Path={self.base}{CALLBACK}")

    def _claims(self, request: HTTPConnection) -> dict[str, Any]:
        """Empty unless the cookie is this server's own, and recent."""
        claims = json.loads(_get_signed_cookie_with_chunks(request.cookies, USER_COOKIE_NAME) or "{}")
        is_recent = time.time() - claims.get("iat", 0) < HOURS_SIGNED_IN * 3600
        return claims if is_recent and claims.get("origin") == self.at_start.origin else {}

    def _page(self, request: HTTPConnection, status: int, message: str, button: str = "Sign in") -> Response:
        link = f"{quote(request.scope['path'])}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
        start = f"{self.at_start.url}{_START}?{urlencode({'link': link})}"
        content = self.page.substitute(logo=self.logo, message=escape(message), start=escape(start), button=button)
        return HTMLResponse(content, status)


def _current_settings() -> Sharing | None:
    try:
        return sharing()
    except InputError as error:
        logging.getLogger(__name__).error("%s", error)
        return None
