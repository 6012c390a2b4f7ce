"""The log of who changed a city or took a file out: a line of JSON per event, in the data folder."""

import getpass
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock

from spatialcrime.errors import InputError
from spatialcrime.paths import home

FORMAT_VERSION = 1
FILE_NAME = "audit.jsonl"
current_user: Callable[[], str] = getpass.getuser
"""The dashboard puts its visitor here."""


@contextmanager
def logged(action: str, city: str, user: str | None = None, **details: object) -> Iterator[None]:
    """Logs the work once it has succeeded. Work that could not be logged is not started."""
    path, who = home() / FILE_NAME, user or current_user()
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            log = stack.enter_context(path.open("ab", buffering=0))
        except OSError as error:
            raise InputError(f"The log {path} cannot be written ({error.strerror}), so nothing was done.") from error
        yield
        now = datetime.now(UTC).isoformat(timespec="seconds")
        event = {"time": now, "user": who, "action": action, "city": city, **details, "format": FORMAT_VERSION}
        # On Windows, two processes that append at once can overwrite each other.
        with FileLock(f"{path}.lock"):
            log.write(json.dumps(event, default=str).encode() + b"\n")


def last_stored(city: str) -> dict[str, Any] | None:
    """The latest import or update of a city of that name."""
    with suppress(OSError):
        for line in reversed((home() / FILE_NAME).read_bytes().splitlines()):
            # A crash can cut a line short.
            with suppress(ValueError):
                event = json.loads(line)
                if "sensitive_types" in event and event["city"].casefold() == city.strip().casefold():
                    return dict(event)
    return None
