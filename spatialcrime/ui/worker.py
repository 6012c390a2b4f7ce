"""Fits in a process of their own: questions in on stdin, messages out on stdout, all pickled.

A message is progress (a tuple), a question's Fit or error, or the reason for giving up (text). When the server
goes away, the next message finds the pipe closed, and that ends this process too.
"""

import os
import pickle
import sys

from spatialcrime.cities.catalog import load_city
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.present.answer import Answer, attempt


def main() -> None:
    # Libraries print, and that must not end up among the messages.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: object) -> None:
        try:
            pickle.dump(message, channel)
            channel.flush()
        except OSError:
            os._exit(1)

    if hasattr(os, "nice"):
        os.nice(10)
    name, fingerprint, questions, engine = pickle.load(sys.stdin.buffer)
    try:
        city = load_city(name)
    except SpatialCrimeError as error:
        return send(str(error))
    if city.fingerprint != fingerprint:
        return send("The city has just been imported again. Start the run once more.")
    for question in questions:
        outcome = attempt(city, question, engine, lambda share, stage: send((share, stage)))
        send(outcome.fit if isinstance(outcome, Answer) else outcome)
    return None


if __name__ == "__main__":
    main()
