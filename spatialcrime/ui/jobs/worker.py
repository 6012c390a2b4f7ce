"""A process that does one request after another: orders in on stdin, messages out on stdout, all pickled.

A message is progress (a tuple), the outcome (in a list), or the reason for giving up (text).
"""

import os
import pickle
import sys
import threading
from functools import lru_cache
from queue import SimpleQueue
from typing import IO, Any

from spatialcrime.errors import SpatialCrimeError


class _WithoutCity(pickle.Pickler):
    """An outcome may refer to its city, which the server has already."""

    def __init__(self, file: IO[bytes], city: object) -> None:
        super().__init__(file)
        self.city = city

    def persistent_id(self, value: object) -> str | None:
        return "city" if value is self.city else None


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(int(sys.argv[1]))
    # Libraries print, which must not end up among the messages. On Windows, some hang while stdin is being read.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: object) -> None:
        pickle.dump(message, outbox)
        outbox.flush()

    orders: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, orders), daemon=True).start()
    while True:
        name, fingerprint, request = pickle.loads(orders.get())
        try:
            city = _city(name, fingerprint)
        except SpatialCrimeError as error:
            send(str(error))
        else:
            _WithoutCity(outbox, city).dump([request.outcome(city, lambda share, stage: send((share, stage)))])
            outbox.flush()


def _listen(inbox: IO[bytes], orders: SimpleQueue[bytes]) -> None:
    """The process ends with the server, even in the middle of a fit."""
    try:
        while True:
            orders.put(pickle.load(inbox))
    finally:
        os._exit(0)


@lru_cache(maxsize=2)
def _city(name: str, fingerprint: str) -> Any:
    # Only now, so that the seconds of importing are spent at a low priority too.
    from spatialcrime.city.catalog import load_city

    if (city := load_city(name)).fingerprint != fingerprint:
        raise SpatialCrimeError("The city has just been imported again. Start the run once more.")
    return city


if __name__ == "__main__":
    main()
