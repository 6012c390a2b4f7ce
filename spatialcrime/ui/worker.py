"""Fits in a process of their own: requests in on stdin, messages out on stdout, all pickled.

A message is progress (a tuple), a request's Fit, product or error, or the reason for giving up (text).
"""

import os
import pickle
import sys
import threading

from spatialcrime.cities.catalog import load_city
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.present.answer import Answer, attempt


def main() -> None:
    # Libraries print, and that must not end up among the messages.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: object) -> None:
        pickle.dump(message, channel)
        channel.flush()

    if hasattr(os, "nice"):
        os.nice(10)
    name, fingerprint, requests, engine = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_server, daemon=True).start()
    try:
        city = load_city(name)
    except SpatialCrimeError as error:
        return send(str(error))
    if city.fingerprint != fingerprint:
        return send("The city has just been imported again. Start the run once more.")
    for request in requests:
        outcome = attempt(city, request, engine, lambda share, stage: send((share, stage)))
        send(outcome.fit if isinstance(outcome, Answer) else outcome)
    return None


def _end_with_server() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
