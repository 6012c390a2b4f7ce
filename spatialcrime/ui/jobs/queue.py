"""Whose turn it is. Quick work and heavy work wait in separate lines, so minutes never hold up seconds."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_CORES = os.cpu_count() or 1


@dataclass(eq=False)
class Ticket:
    heavy: bool
    withdrawn: bool = False


class JobQueue:
    """First come, first served. Quick work that runs past `quick_seconds` lets the next in beside it."""

    def __init__(
        self,
        quick_at_once: int = min(max(_CORES // 2, 2), 4),
        heavy_at_once: int = max(_CORES // 8, 1),
        quick_seconds: float = 20,
    ) -> None:
        self.quick_at_once, self.heavy_at_once, self.quick_seconds = quick_at_once, heavy_at_once, quick_seconds
        self._waiting: list[Ticket] = []
        self._began: dict[Ticket, float] = {}
        self._changed = threading.Condition()

    def join(self, ticket: Ticket) -> None:
        with self._changed:
            if ticket not in self._waiting:
                self._waiting.append(ticket)

    @contextmanager
    def turn(self, ticket: Ticket) -> Iterator[None]:
        """Waits until its turn comes or it is withdrawn."""
        with self._changed:
            self.join(ticket)
            while not ticket.withdrawn and self.place(ticket):
                self._changed.wait(1)
            self._waiting.remove(ticket)
            self._began[ticket] = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                del self._began[ticket]
                self._changed.notify_all()

    def withdraw(self, ticket: Ticket) -> None:
        with self._changed:
            ticket.withdrawn = True
            self._changed.notify_all()

    def place(self, ticket: Ticket) -> int:
        """1 for the next in line, and 0 for one that need not wait."""
        with self._changed:
            line = [other for other in self._waiting if other.heavy == ticket.heavy and not other.withdrawn]
            return max(line.index(ticket) + 1 - self._room(ticket.heavy), 0) if ticket in line else 0

    def _room(self, heavy: bool) -> int:
        ages = [time.monotonic() - began for ticket, began in self._began.items() if ticket.heavy == heavy]
        if heavy:
            return max(self.heavy_at_once - len(ages), 0)
        overdue = sum(age > self.quick_seconds for age in ages)
        return max(self.quick_at_once + min(overdue, self.quick_at_once) - len(ages), 0)
