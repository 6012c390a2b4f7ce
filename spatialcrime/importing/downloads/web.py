"""Asking a public service: with timeouts and retries, and with no key in any message, log or file name."""

import json
import logging
import os
import re
import ssl
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import urlsplit

import requests

from spatialcrime.disk_cache import trim
from spatialcrime.errors import DownloadError, MissingError
from spatialcrime.files import patiently, scratch_folder
from spatialcrime.importing.downloads.addresses import PublicSession, SystemSession
from spatialcrime.importing.tables.limits import LARGEST_FILE_BYTES
from spatialcrime.paths import home
from spatialcrime.sharing import sharing

TIMEOUTS = (15, 120)
"""Seconds to connect, and between bytes."""
WAITS, LONGEST_WAIT = (1, 3, 10, 30), 120
# 202 is Socrata's "still working on it".
_PASSING = {202, 408, 429, 500, 502, 503, 504}
_BLOCK_BYTES = 2**20
KEPT_BYTES = 2**30

StatusCallback = Callable[[str], object]
"""Receives what is being done. It may raise an exception to stop the work."""


class _BusyError(Exception):
    """A failure that is worth another try."""


class _WithoutKeys(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"key=[^&\s]+", "key=...", record.getMessage()), None
        return True


for _name in ("urllib3.connectionpool", "urllib3.connection"):
    logging.getLogger(_name).addFilter(_WithoutKeys())


def base_url(service: str, usual: str) -> str:
    """A mirror can stand in for a service."""
    return os.environ.get(f"SPATIALCRIME_{service}_URL", usual).rstrip("/")


def ask[Reply](
    url: str,
    read: Callable[[requests.Response], Reply],
    parameters: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Reply:
    """`read` raises ValueError or EOFError for a reply that is cut short, which is then asked for again."""
    host = urlsplit(url).hostname
    for wait in (*WAITS, None):
        try:
            with (
                _session() as session,
                session.get(url, params=parameters, headers=headers, timeout=TIMEOUTS, stream=True) as reply,
            ):
                if reply.status_code not in _PASSING:
                    _check(reply, url)
                    return read(reply)
                problem, asked = f"it answered {reply.status_code} {reply.reason}", reply.headers.get("Retry-After", "")
                wait = wait and max(wait, min(int(asked), LONGEST_WAIT) if asked.isdigit() else 0)
        except (requests.ConnectionError, requests.Timeout) as error:
            if _is_about_certificate(error):
                raise DownloadError(
                    f"The certificate of {host} could not be verified, so nothing was downloaded. If your network "
                    "inspects secure connections, its certificate has to be among this computer’s trusted ones."
                ) from None
            problem = "it could not be reached"
        except _BusyError as error:
            problem = str(error)
        except requests.RequestException, ValueError, EOFError:
            problem = "its reply was cut short or damaged"
        if wait is not None:
            sleep(wait)
    raise DownloadError(f"{host} failed {len(WAITS) + 1} times: {problem}. Check the connection, or try again later.")


def ask_json(url: str, parameters: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Any:
    def read(reply: requests.Response) -> Any:
        if reply.status_code == 204:
            return None
        content = json.loads(b"".join(_blocks(reply, "A download", lambda _: None)))
        # ArcGIS reports its errors with status 200.
        if not (isinstance(content, dict) and (error := content.get("error"))):
            return content
        if isinstance(error, dict) and error.get("code") in _PASSING:
            raise _BusyError(f"it answered {error['code']} {_reason(content).rstrip('.')}")
        raise DownloadError(f"{urlsplit(url).hostname} refused the request: {_reason(content)}")

    return ask(url, read, parameters, headers)


def cached(name: str, url: str, make: Callable[[Path, Path], None], report: StatusCallback) -> Path:
    """The file that `make` writes from the download, which it also checks. Only that is kept."""

    def save(made: Path, reply: requests.Response) -> None:
        with scratch_folder(made.parent) as folder:
            with (download := Path(folder, url.rpartition("/")[2])).open("wb") as file:
                file.writelines(_blocks(reply, f"Downloading {download.name}", report))
            make(download, made)

    return kept(name, lambda made: ask(url, partial(save, made)))


def kept(name: str, write: Callable[[Path], None]) -> Path:
    """A file of the cache, written whole or not at all if it is missing. Those used longest ago make room for it."""
    if not (path := home() / "cache" / "downloads" / name).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as folder:
            write(made := Path(folder, name))
            patiently(Path.replace, made, path)
    trim(path.parent, KEPT_BYTES, path)
    return path


def _session() -> requests.Session:
    """The data folder decides, so that a scheduled update on a server does not follow a visitor's feed either."""
    if (shared := sharing()) is None:
        return SystemSession()
    mirrors = {urlsplit(url).netloc for name, url in os.environ.items() if re.fullmatch(r"SPATIALCRIME_\w+_URL", name)}
    return PublicSession(shared.trusted_hosts | mirrors)


def _is_about_certificate(error: BaseException | None) -> bool:
    """requests raises SSLError also for a connection that is dropped in the handshake."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _blocks(reply: requests.Response, doing: str, report: StatusCallback) -> Iterator[bytes]:
    size, length = 0, reply.headers.get("Content-Length", "")
    whole = f" of {int(length) / 2**20:,.0f}" if length.isdigit() else ""
    for block in reply.iter_content(_BLOCK_BYTES):
        if (size := size + len(block)) > LARGEST_FILE_BYTES:
            raise DownloadError(f"{doing} was stopped at the limit of 2 GB.")
        report(f"{doing}: {size / 2**20:,.0f}{whole} MB")
        yield block


def _check(reply: requests.Response, url: str) -> None:
    host, is_page = urlsplit(url).hostname, "html" in reply.headers.get("Content-Type", "")
    if reply.history and (page := re.search(r"(missing|invalid)_key", reply.url)):
        raise DownloadError(f"The Census API says that the key is {page[1]}. Check CENSUS_API_KEY, or leave it unset.")
    if reply.status_code == 404:
        raise MissingError(f"{host} has no {urlsplit(url).path.rpartition('/')[2]}. Check the address, or the year.")
    if not reply.ok:
        try:
            reason = "" if is_page else _reason(reply.json())
        except ValueError:
            reason = reply.text[:200]
        raise DownloadError(
            re.sub(r"key=\S+", "key=...", f"{host} answered {reply.status_code} {reply.reason}. {reason}")
        )
    if is_page:
        raise DownloadError(f"{host} sent a web page in place of data. It may be down, or want a sign-in.")
    if reply.history and urlsplit(reply.history[0].url).query and not urlsplit(reply.url).query:
        raise DownloadError(f"{host} has moved to {urlsplit(reply.url).hostname}. Use the address there.")


def _reason(reply: Any) -> str:
    """The error in the words of Socrata, ArcGIS or CARTO."""
    error = reply.get("error") if isinstance(reply, dict) else reply
    if isinstance(error, dict):
        return " ".join(map(str, [error.get("message", ""), *(error.get("details") or [])]))[:300]
    return str(error[0] if isinstance(error, list) and error else reply.get("message", "") if error is True else error)[
        :300
    ]
