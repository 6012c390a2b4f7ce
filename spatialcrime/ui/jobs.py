"""Fits in a process of their own. They belong to the server, so they outlive reruns, page switches and reloads."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import prepare
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Fit
from spatialcrime.paths import PACKAGE
from spatialcrime.present.answer import Answer, Outcome

CANCELED = "The run was canceled."


class Job:
    """Fits the questions in order. Each outcome passes through `keep` on its way to `outcomes`."""

    def __init__(
        self,
        city: City,
        questions: Sequence[Question],
        engine: str = "fast",
        keep: Callable[[Question, Outcome], Outcome] = lambda _, outcome: outcome,
    ) -> None:
        self.city, self.questions, self._keep = city, list(questions), keep
        self.outcomes: dict[Question, Outcome] = {}
        self.share, self.stage = 0.0, "Starting"
        """Of the question in hand."""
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
                pickle.dump((self.city.name, self.city.fingerprint, self.questions, engine), process.stdin)
                process.stdin.close()
                for question in self.questions:
                    while isinstance(message := pickle.load(process.stdout), tuple):
                        self.share, self.stage = message
                    if isinstance(message, str):
                        self.failure = message
                        break
                    outcome = Answer(prepare(self.city, question), message) if isinstance(message, Fit) else message
                    # Replaced whole, since pages read it from other threads.
                    self.outcomes, self.share = self.outcomes | {question: self._keep(question, outcome)}, 0.0
        finally:
            if len(self.outcomes) < len(self.questions) and not self.failure:
                self.failure = "The run stopped unexpectedly. The window that started the dashboard has the details."
            self.running = False
