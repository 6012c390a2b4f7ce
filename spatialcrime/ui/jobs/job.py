"""Requests done by worker processes. They belong to the server, so they outlive reruns, page switches and reloads."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from spatialcrime.city.city import City
from spatialcrime.engine.fit import PYMC
from spatialcrime.runner import Request
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.queue import JobQueue, Ticket
from spatialcrime.ui.jobs.workers import CRASHED, StoppedError, Worker

CANCELED = "The run was canceled."
# A canceled quick fit may finish in this time, which saves starting another process.
GRACE_SECONDS = 2
QUEUE = JobQueue()
_unfinished: list[Job] = []


def running_for(owner: str) -> list[Job]:
    return [job for job in list(_unfinished) if job.owner == owner and job.running]


class Job:
    """One visitor's requests, done in order. After each, it goes to the back of the line."""

    def __init__(self, owner: str, city: City, requests: Sequence[Request[Any]], heavy: bool = False) -> None:
        self.owner, self.city, self.requests = owner, city, list(requests)
        self.heavy = heavy or any(request.engine == PYMC for request in requests)
        self.outcomes: dict[Request, Any] = {}
        self.share, self.stage, self.started = 0.0, "Starting", time.monotonic()
        """The progress of the request in hand."""
        self.failure: str | None = None
        self.running = True
        self._ticket, self._lock = Ticket(self.heavy), threading.Lock()
        self._worker: Worker | None = None
        QUEUE.join(self._ticket)
        _unfinished.append(self)
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def waiting(self) -> str:
        """The job's place in line, in words. Blank once it is being worked on."""
        if not (place := QUEUE.place(self._ticket)):
            return ""
        return f"Waiting for {'a long run' if self.heavy else 'other fits'} to finish: number {place} in line"

    def cancel(self) -> None:
        if self.running:
            self.failure, self.running = CANCELED, False
            QUEUE.withdraw(self._ticket)
            timer = threading.Timer(0 if self.heavy else GRACE_SECONDS, self._kill)
            timer.daemon = True
            timer.start()

    def _kill(self) -> None:
        with self._lock:
            if self._worker:
                self._worker.kill()

    def _run(self) -> None:
        try:
            for request in self.requests:
                with QUEUE.turn(self._ticket):
                    # Someone ahead in the line may have asked the same.
                    if (outcome := cache.recall(self.city, request)) is None:
                        outcome = cache.remember(self.city, request, self._work(request))
                # Replaced whole, since pages read it from other threads.
                self.outcomes, self.share = self.outcomes | {request: outcome}, 0.0
        except StoppedError as error:
            self.failure = self.failure or str(error)
        finally:
            if len(self.outcomes) < len(set(self.requests)):
                self.failure = self.failure or CRASHED
            self.running = False
            QUEUE.withdraw(self._ticket)
            _unfinished.remove(self)

    def _work(self, request: Request) -> Any:
        with self._lock:
            if self._ticket.withdrawn:
                raise StoppedError(CANCELED)
            self._worker = worker = Worker.hire(self.heavy)
        self.started = time.monotonic()
        try:
            return worker.do(self.city, request, self._report)
        finally:
            with self._lock:
                self._worker = None
            worker.release()

    def _report(self, share: float, stage: str) -> None:
        self.share, self.stage = share, stage
