"""Whom a request trusts, and where it may go.

On a shared server that is only the public internet, wherever a name or a redirect points.
"""

import socket
import ssl
from collections.abc import Collection
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

import requests
import truststore
from requests.adapters import HTTPAdapter
from requests.utils import select_proxy

from spatialcrime.errors import DownloadError

# IPv6 addresses that end in the IPv4 address which they stand for: mapped, and translated by NAT64.
_WRAPPERS = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]
_UNICAST_V6, _TUNNELS = ip_network("2000::/3"), [ip_network("2001::/32"), ip_network("2002::/16")]
# Azure's host agent is the one internal service with a public number.
_AZURE_HOST = ip_address("168.63.129.16")


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _WRAPPERS):
            return is_public(str(ip_address(address.packed[-4:])))
        if address not in _UNICAST_V6 or any(address in network for network in _TUNNELS):
            return False
    return address.is_global and not address.is_multicast and address != _AZURE_HOST


class SystemSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.mount("https://", _SystemAdapter())


class _SystemAdapter(HTTPAdapter):
    """It trusts the system's certificates, among which a department that inspects TLS has put its own."""

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        target, options = super().build_connection_pool_key_attributes(request, verify, cert)
        if target["scheme"] == "https":
            options["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return target, options


class PublicSession(requests.Session):
    """`trusted` has hosts, with or without a port, that may be internal. It lends nobody the server's .netrc."""

    def __init__(self, trusted: Collection[str]) -> None:
        super().__init__()
        self.auth = lambda request: request
        for scheme in ("http://", "https://"):
            self.mount(scheme, _PublicAdapter(trusted))

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        prepared_request.headers.pop("Authorization", None)


class _PublicAdapter(_SystemAdapter):
    """It connects to the very address that it checked, since a name can answer differently a moment later."""

    def __init__(self, trusted: Collection[str]) -> None:
        super().__init__()
        self.trusted, self.address = trusted, ""

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        url, self.address = urlsplit(str(request.url)), ""
        place = url.netloc.rpartition("@")[2].lower()
        if url.hostname in self.trusted or place in self.trusted:
            return super().send(request, *arguments, **options)
        *others, last = _public_addresses(url.hostname or "")
        if select_proxy(str(request.url), options.get("proxies")):
            return super().send(request, *arguments, **options)
        request = request.copy()
        request.headers["Host"] = place
        for self.address in others:
            try:
                return super().send(request, *arguments, **options)
            except requests.ConnectionError:
                continue
        self.address = last
        return super().send(request, *arguments, **options)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        target, options = super().build_connection_pool_key_attributes(request, verify, cert)
        if not self.address:
            return target, options
        name = {"server_hostname": target["host"]} if target["scheme"] == "https" else {}
        return {**target, "host": self.address}, {**options, **name}


def _public_addresses(host: str) -> list[str]:
    """A name that does not exist gets the same answer as an internal one, so that nobody can tell them apart."""
    try:
        found = [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except OSError, UnicodeError:
        found = []
    if not found or not all(map(is_public, found)):
        raise DownloadError(
            f"{host} was not found on the public internet, and a shared server downloads from nowhere else. "
            "Check the address, upload the file instead, or ask the administrator to add it to trusted_hosts."
        )
    return found
