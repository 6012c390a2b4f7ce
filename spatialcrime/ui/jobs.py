"""Fits in a process of their own. They belong to the server, so they outlive reruns, page switches and reloads."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import prepare
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Fit
from spatialcrime.paths import PACKAGE
from spatialcrime.present.answer import Answer, Request

CANCELED = "The run was canceled."


class Job:
    """Does the requests in order. Each outcome passes through `keep` on its way to `outcomes`."""

    def __init__(
        self,
        city: City,
        requests: Sequence[Request],
        engine: str = "fast",
        keep: Callable[[Request, Any], Any] = lambda _, outcome: outcome,
    ) -> None:
        self.city, self.requests, self._keep = city, list(requests), keep
        self.outcomes: dict[Request, Any] = {}
        self.share, self.stage = 0.0, "Starting"
        """Of the request in hand."""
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
        threading.Thread(target=self._follow, args=(engine,), daemon=True).start()

    def cancel(self) -> None:
        if self.running:
            self.failure, self.running = CANCELED, False
            self.process.kill()

    def _follow(self, engine: str) -> None:
        try:
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), self.process as process:
                assert process.stdin
                assert process.stdout
                pickle.dump((self.city.name, self.city.fingerprint, self.requests, engine), process.stdin)
                process.stdin.flush()
                for request in self.requests:
                    while isinstance(message := pickle.load(process.stdout), tuple):
                        self.share, self.stage = message
                    if isinstance(message, str):
                        self.failure = message
                        break
                    is_fit = isinstance(request, Question) and isinstance(message, Fit)
                    outcome = Answer(prepare(self.city, request), message) if is_fit else message  # type: ignore[arg-type]
                    # Replaced whole, since pages read it from other threads.
                    self.outcomes, self.share = self.outcomes | {request: self._keep(request, outcome)}, 0.0
        finally:
            if len(self.outcomes) < len(self.requests) and not self.failure:
                self.failure = "The run stopped unexpectedly. The window that started the dashboard has the details."
            self.running = False
