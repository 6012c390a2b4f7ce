"""The settings of a shared server. A data folder is shared when it holds `secrets.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from spatialcrime.errors import InputError
from spatialcrime.paths import home

CALLBACK = "/oauth2callback"
SHORTEST_SECRET = 32
_PROVIDER_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


@dataclass(frozen=True)
class Sharing:
    auth: dict[str, Any]
    """Streamlit's settings for `st.login`."""
    people: frozenset[str]
    """Email addresses, and whole domains as "@police.example"."""
    trusted_hosts: frozenset[str]
    """Those that may be downloaded from although they are internal."""

    @property
    def url(self) -> str:
        return self.auth["redirect_uri"].removesuffix(CALLBACK)

    @property
    def origin(self) -> str:
        return urlsplit(self.url)._replace(path="").geturl()

    def admits(self, claims: Mapping[str, Any]) -> bool:
        """Some providers never say whether an address is verified, and some say it as text."""
        email = claims.get("email")
        if not isinstance(email, str) or str(claims.get("email_verified", True)).lower() != "true":
            return False
        # Outside ASCII, lowering can turn another letter into a listed one.
        return email.isascii() and not self.people.isdisjoint({email.lower(), "@" + email.lower().partition("@")[2]})


def settings_file() -> Path:
    return home() / "secrets.toml"


def sharing() -> Sharing | None:
    """The settings as their file is now. None on an analyst's own computer."""
    try:
        return _parse(settings_file().read_text(encoding="utf-8-sig"))
    except FileNotFoundError, NotADirectoryError:
        return None
    except (OSError, ValueError) as error:
        raise InputError(f"{settings_file()} cannot be used: {error}") from None


def is_loopback(host: str | None) -> bool:
    try:
        address = ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@lru_cache(maxsize=1)
def _parse(text: str) -> Sharing:
    content = tomllib.loads(text)
    auth, access = content.get("auth"), content.get("access")
    if not isinstance(auth, dict) or not isinstance(access, dict):
        raise ValueError("it needs an [auth] and an [access] section.")
    _check_provider(auth)
    people = _names(access, "allow", r"[^@\s*]*@[^@\s*]+", '["ana@police.example", "@analysis.police.example"]')
    if not people:
        raise ValueError("allow, under [access], must list who may sign in.")
    return Sharing(auth, people, _names(access, "trusted_hosts", r"[^\s/*]+", '["gis.police.example"]'))


def _check_provider(auth: dict[str, Any]) -> None:
    if missing := [key for key in _PROVIDER_KEYS if not (auth.get(key) and isinstance(auth[key], str))]:
        raise ValueError(f"[auth] lacks {', '.join(missing)}.")
    if len(auth["cookie_secret"]) < SHORTEST_SECRET:
        raise ValueError(f"cookie_secret must be {SHORTEST_SECRET} random characters or more.")
    for key in ("redirect_uri", "server_metadata_url"):
        address = urlsplit(auth[key])
        if address.scheme != "https" and not (address.scheme == "http" and is_loopback(address.hostname)):
            raise ValueError(f"{key} must start with https://, or anyone on the network could take over a sign-in.")
    if not auth["redirect_uri"].endswith(CALLBACK):
        raise ValueError(f"redirect_uri must be the dashboard's address, followed by {CALLBACK}.")
    if re.search(r"(?i)microsoftonline\.\w+/(common|organizations)/", auth["server_metadata_url"]):
        raise ValueError("server_metadata_url must name your own tenant. Another could claim any email address.")


def _names(access: dict[str, Any], key: str, pattern: str, example: str) -> frozenset[str]:
    names = access.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) and re.fullmatch(pattern, name) for name in names):
        raise ValueError(f"{key} must be a list such as {example}.")
    return frozenset(name.lower() for name in names)
