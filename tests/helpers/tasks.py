"""Work for a worker process, which has to import it."""

import os
import time

from spatialcrime.runner import computation


@computation("Training")
def wait_for_file(city, question, progress, file, engine="fast"):
    progress(0.5, "Waiting")
    while not file.exists():
        time.sleep(0.01)
    return os.getpid()


@computation("Crashing")
def crash(city, question, progress, file, engine):
    os._exit(3)
