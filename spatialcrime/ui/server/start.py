"""Starting the server."""

import asyncio
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from spatialcrime import audit
from spatialcrime.errors import InputError
from spatialcrime.paths import DASHBOARD
from spatialcrime.sharing import Sharing, is_loopback, settings_file, sharing
from spatialcrime.ui.server import visitor, warm_up
from spatialcrime.ui.server.gate import REFUSAL, Gate


def serve(host: str, port: int | None) -> None:
    _settings_for(host)
    if port is not None and not 0 < port < 2**16:
        raise InputError("--port must be from 1 to 65535.")
    from streamlit.web.cli import main

    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    main(["run", str(DASHBOARD / "app.py"), *options], prog_name="streamlit")


def app_options() -> dict[str, Any]:
    """The options of `st.App`, which hold however it is started."""
    try:
        # Another web server, such as uvicorn, keeps its address to itself. The gate still holds there.
        shared = _settings_for(st.get_option("server.address") or "localhost")
    except InputError as error:
        raise SystemExit(f"spatialcrime: {error}") from None

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        audit.current_user = visitor.name
        warm_up.start()
        _announce(shared)
        yield

    middleware = [Middleware(Gate, shared=shared)]
    return {"middleware": middleware, "lifespan": lifespan, "secrets": shared and {"auth": shared.auth}}


def _settings_for(host: str) -> Sharing | None:
    if (shared := sharing()) is None and not is_loopback(host):
        raise InputError(f"{REFUSAL} Listen on 127.0.0.1, or set up sign-in in {settings_file()} (docs/deployment.md).")
    return shared


def _announce(shared: Sharing | None) -> None:
    """Streamlit opens no browser for an `st.App`, and its own greeting looks up this machine's address online."""
    host, port, base = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    if shared:
        print(f"spatialcrime is at {shared.url}, for those who sign in. Ctrl+C stops it.", flush=True)
    elif host:
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/{base.strip('/')}"
        print(f"spatialcrime is at {url}. Closing this window stops it, as does Ctrl+C.", flush=True)
        if not st.get_option("server.headless"):
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, url)
