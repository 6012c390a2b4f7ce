"""A PyMC run in a process of its own: a question in on stdin, messages out on stdout, all pickled.

When the server goes away, the next message finds the pipe closed, and that ends this process too.
"""

import os
import pickle
import sys

from spatialcrime.analyses.risk import fit_study, prepare
from spatialcrime.cities.catalog import load_city
from spatialcrime.errors import FitError, SpatialCrimeError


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
    question, fingerprint = pickle.load(sys.stdin.buffer)
    try:
        city = load_city(question.city)
        if city.fingerprint != fingerprint:
            raise FitError("The city has just been imported again. Start the run once more.")
        send(fit_study(prepare(city, question), "pymc", lambda share, stage: send((share, stage))))
    except SpatialCrimeError as error:
        send(str(error))


if __name__ == "__main__":
    main()
