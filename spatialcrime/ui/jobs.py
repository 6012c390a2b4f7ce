"""Background PyMC runs. They belong to the server, so they outlive reruns, page switches and reloads."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time

from spatialcrime.analyses.risk import Study
from spatialcrime.inference.fit import Fit
from spatialcrime.paths import PACKAGE

KEPT_JOBS = 20


class Job:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.share, self.stage = 0.0, "Starting PyMC"
        self.fit: Fit | None = None
        self.failure: str | None = None
        self.running = True
        self.started = time.monotonic()
        # multiprocessing would run the dashboard's entry script again in the child.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "spatialcrime.ui.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(filter(None, [str(PACKAGE.parent), os.getenv("PYTHONPATH")]))},
        )
        threading.Thread(target=self._follow, daemon=True).start()

    def cancel(self) -> None:
        self.failure, self.running = "The run was canceled.", False
        self.process.kill()

    def _follow(self) -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self.process as process:
            assert process.stdin
            assert process.stdout
            pickle.dump((self.study.question, self.study.city.fingerprint), process.stdin)
            process.stdin.close()
            while isinstance(message := pickle.load(process.stdout), tuple):
                self.share, self.stage = message
            self.fit, self.failure = (message, None) if isinstance(message, Fit) else (None, message)
        if not (self.fit or self.failure):
            self.failure = "PyMC stopped unexpectedly. The window that started the dashboard has the details."
        self.running = False


_jobs: dict[object, Job] = {}
_lock = threading.Lock()


def job_for(study: Study) -> Job | None:
    return _jobs.get(_key(study))


def running_job() -> Job | None:
    return next((job for job in list(_jobs.values()) if job.running), None)


def start(study: Study) -> None:
    """One run at a time: a second would slow the first, and the map."""
    with _lock:
        if running_job() is None:
            _jobs[_key(study)] = Job(study)
            for oldest in list(_jobs)[:-KEPT_JOBS]:
                del _jobs[oldest]


def _key(study: Study) -> object:
    return study.question, study.city.fingerprint
