"""The settings of a shared server, and a local OpenID Connect provider to sign in with."""

import json
import os
import warnings
from contextlib import contextmanager
from importlib.metadata import version

import pytest
from packaging.version import Version

SECRET = "a cookie secret that is used only by the tests"
ANA, BEN = "ana@police.example", "ben@analysis.police.example"
needs_provider = pytest.mark.skipif(
    Version(version("Authlib")) >= Version("1.10") and not os.getenv("CI"),
    reason="oidc-provider-mock needs Authlib before 1.10",
)


def share(home, url="https://crime.example", provider="https://login.example", trusted=(), **changes):
    """Writes the data folder's settings."""
    access = {"allow": changes.pop("allow", [ANA, "@analysis.police.example"]), "trusted_hosts": list(trusted)}
    auth = {
        "redirect_uri": f"{url}/oauth2callback",
        "cookie_secret": SECRET,
        "client_id": "spatialcrime",
        "client_secret": "unchecked",
        "server_metadata_url": f"{provider}/.well-known/openid-configuration",
    }
    lines = [
        line
        for section, values in (("auth", auth | changes), ("access", access))
        for line in (f"[{section}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items()))
    ]
    home.mkdir(exist_ok=True)
    (home / "secrets.toml").write_text("\n".join(lines))


@contextmanager
def provider():
    """Yields its URL. It takes any name, and calls it the email address."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from oidc_provider_mock import run_server_in_thread

    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


def sign_in(dashboard, email, button="Sign in"):
    page = dashboard.page
    page.get_by_role("link", name=button).click()
    page.get_by_placeholder("sub").fill(email)
    page.get_by_role("button", name="Authorize", exact=True).click()
    return page


def events(home):
    return [json.loads(line) for line in (home / "audit.jsonl").read_text().splitlines()]
