"""A shared server calls no internal address. Connections go only to stand-ins that the tests start."""

import socket
import ssl
from dataclasses import replace

import pytest
import trustme

from spatialcrime import Sources, SpatialCrimeError, export_city, import_city, update_city
from spatialcrime.importing.downloads import addresses, web
from spatialcrime.importing.downloads.addresses import is_public
from tests.helpers.provider import share
from tests.helpers.services import Handler, Services

FEED, REFUSAL = "/resource/abcd-1234.json", "not found on the public internet"
INTERNAL = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 168.63.129.16 172.16.0.1 192.168.1.1
198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::
2001:0:808:808::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1"""


def test_which_addresses_are_public():
    assert [address for address in INTERNAL.split() if is_public(address)] == []
    assert all(map(is_public, ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]))


@pytest.fixture
def portal(town, empty_home, monkeypatch):
    """Its `names` stand in for DNS: each has a list of answers, and the last one stays."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(web, "sleep", lambda _: None)
    with Services(town) as server:
        server.names, server.headers, look_up, reply = {}, [], socket.getaddrinfo, Handler.do_GET

        def resolve(host, *arguments, **options):
            if answers := server.names.get(host):
                host = answers.pop(0) if len(answers) > 1 else answers[0]
            return look_up(host, *arguments, **options | {"flags": socket.AI_NUMERICHOST})

        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        monkeypatch.setattr(Handler, "do_GET", lambda self: server.headers.append(self.headers) or reply(self))
        yield server
        server.shutdown()


def from_feed(town, url, name="Fed"):
    return import_city(name, replace(town.sources(), incidents=[], feed=url + FEED, since="2025-10-01"))


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "0x7f.1", "gis.test", "visitor@gis.test", "nowhere.test"])
def test_an_internal_feed_is_refused_however_it_is_spelled(portal, town, empty_home, host):
    share(empty_home)
    portal.names["gis.test"] = ["127.0.0.1"]
    with pytest.raises(SpatialCrimeError, match=REFUSAL):
        from_feed(town, f"http://{host}:{portal.server_port}")
    assert portal.requests == []


def test_a_laptop_uses_an_intranet_feed_that_a_server_must_be_told_to_trust(portal, town, empty_home):
    counted = len(from_feed(town, portal.url).incidents)
    export_city("Fed", archive := town.folder / "fed.spatialcrime")
    share(empty_home)
    import_city("Carried in", Sources(archive=archive))
    portal.requests.clear()
    with pytest.raises(SpatialCrimeError, match=REFUSAL):
        update_city("Carried in")
    assert portal.requests == []
    share(empty_home, trusted=[f"127.0.0.1:{portal.server_port}"])
    assert len(update_city("Carried in").incidents) == counted > 50


def test_a_redirect_is_checked_like_the_first_address(portal, town, empty_home):
    share(empty_home, trusted=["gis.test"])
    portal.names["gis.test"] = ["127.0.0.1"]
    portal.faults[FEED] = [(302, b"", {"Location": f"{portal.url}/secret?a=1"})]
    with pytest.raises(SpatialCrimeError, match=REFUSAL):
        from_feed(town, f"http://gis.test:{portal.server_port}")
    assert portal.requests == [FEED]


def test_the_address_that_was_checked_is_called_under_its_name(portal, empty_home, monkeypatch, tmp_path):
    """The stand-in plays a public host. Its name would fail if it were looked up again."""
    portal.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (authority := trustme.CA()).issue_cert("data.test").configure_cert(portal.tls)
    authority.cert_pem.write_to_path(tmp_path / "cert")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert"))
    monkeypatch.setattr(addresses, "is_public", lambda _: True)
    share(empty_home)
    portal.names |= {"data.test": ["127.0.0.1", "gone.test"], "other.test": ["127.0.0.1"]}
    assert web.ask_json(f"https://data.test:{portal.server_port}{FEED}", {"$select": "count(*)"}) == [{"n": "730"}]
    assert [headers["Host"] for headers in portal.headers] == [f"data.test:{portal.server_port}"]
    with pytest.raises(SpatialCrimeError, match="could not be verified"):
        web.ask_json(f"https://other.test:{portal.server_port}{FEED}", {})


def test_a_visitors_host_gets_none_of_the_servers_credentials(portal, town, empty_home, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda _: True)
    monkeypatch.setenv("SOCRATA_APP_TOKEN", "token")
    monkeypatch.setenv("NETRC", str(town.write("default login server password secret", "netrc")))
    from_feed(town, portal.url)
    assert {"X-App-Token", "Authorization"} < set(portal.headers[-1])
    share(empty_home)
    portal.headers.clear()
    portal.faults[FEED] = [(302, b"", {"Location": f"{FEED}?$limit=100"})]
    from_feed(town, portal.url)
    assert {"X-App-Token", "Authorization"}.isdisjoint(name for headers in portal.headers for name in headers)
