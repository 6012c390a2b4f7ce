"""The server's end of the worker processes. One that has finished is kept for a while, since starting takes seconds."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from typing import IO, Any

from spatialcrime.city.city import City
from spatialcrime.engine.fit import Progress
from spatialcrime.paths import PACKAGE, home
from spatialcrime.runner import Request

IDLE_SECONDS = 900
CRASHED = "The run stopped unexpectedly. The window that started the dashboard has the details."
_idle: dict[Worker, threading.Timer] = {}
_lock = threading.Lock()


class StoppedError(Exception):
    """There will be no outcome. The message says why."""


class _WithCity(pickle.Unpickler):
    """Puts the server's own city where an outcome refers to the worker's."""

    def __init__(self, file: IO[bytes], city: City) -> None:
        super().__init__(file)
        self.city = city

    def persistent_load(self, _: object) -> City:
        return self.city


class Worker:
    """Runs at a lower priority than the pages, and a `heavy` one lower still."""

    def __init__(self, heavy: bool) -> None:
        self.heavy, self.home = heavy, home()
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.getenv("PYTHONPATH")]))
        # multiprocessing would run the dashboard's entry script again in the child.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "spatialcrime.ui.jobs.worker", "12" if heavy else "7"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path},
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS" if heavy else "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._ended = False

    @classmethod
    def hire(cls, heavy: bool) -> Worker:
        with _lock:
            for worker in [] if heavy else reversed(_idle):
                if worker.home == home() and worker._process.poll() is None:
                    _idle.pop(worker).cancel()
                    return worker
        return cls(heavy)

    def do(self, city: City, request: Request[Any], progress: Progress) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        try:
            # Pickled twice, so that the thread which listens for the server's end imports nothing.
            pickle.dump(pickle.dumps((city.name, city.fingerprint, request)), self._process.stdin)
            self._process.stdin.flush()
            while isinstance(message := _WithCity(self._process.stdout, city).load(), tuple):
                progress(*message)
        except Exception as error:
            self.kill()
            raise StoppedError(CRASHED) from error
        if isinstance(message, str):
            raise StoppedError(message)
        return message[0]

    def kill(self) -> None:
        self._ended = True
        self._process.kill()

    def release(self) -> None:
        """A heavy one ends, which gives its memory back."""
        if self.heavy or self._ended:
            return self._close()
        with _lock:
            _idle[self] = timer = threading.Timer(IDLE_SECONDS, self._retire)
            timer.daemon = True
            return timer.start()

    def _retire(self) -> None:
        with _lock:
            if _idle.pop(self, None):
                self._close()

    def _close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self.kill()
