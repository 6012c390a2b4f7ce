"""Running fits in this process: limits on threads and size, progress, and several side by side."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import count
from threading import Event, Lock
from time import monotonic

import numpy as np
from threadpoolctl import ThreadpoolController

from spatialcrime.engine.cholesky import Layout
from spatialcrime.engine.fit import FAST, PYMC, Fit, Progress
from spatialcrime.engine.models.fields import LOOSEN
from spatialcrime.errors import FitError

UNSETTLED = (
    "The model did not settle on an answer, so none is shown. This happens when the incidents fall in very "
    "few areas. Use fewer factors, a longer period or more crime types."
)
# A sweep holds four arrays as long as the factor. One core does about 25 billion operations a second.
MOST_ENTRIES, MOST_OPERATIONS = 6e7, 1800 * 25e9
STEADY_SHARE, SECONDS_TO_ESTIMATE, SHORTEST_ESTIMATE = 0.75, 1.0, 5.0
FITS_AT_ONCE = min(os.cpu_count() or 1, 4)
_THREADS, _LARGE_SWEEP = ThreadpoolController(), Lock()

SECONDS_BETWEEN_REPORTS = 0.1
_is_pooled = ContextVar("is_pooled", default=False)


@contextmanager
def numerical_guard() -> Iterator[None]:
    # The dense blocks are small enough that BLAS threads cost more than they save.
    with _THREADS.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        try:
            yield
        except np.linalg.LinAlgError as error:
            raise FitError(UNSETTLED) from error


def checked(fit: Fit) -> Fit:
    if not np.isfinite([*fit.criteria.values(), *fit.risks.mean, *fit.coefficients["sd"]]).all():
        raise FitError(UNSETTLED)
    return fit


def check_size(layout: Layout, sweeps: float) -> None:
    if layout.length > MOST_ENTRIES or layout.work * sweeps > MOST_OPERATIONS:
        need = "more than 3 GB of memory" if layout.length > MOST_ENTRIES else "more than half an hour"
        raise FitError(f"This model and these neighbors tie so many areas together that the fit needs {need}. {LOOSEN}")


def room_for(layout: Layout) -> AbstractContextManager[object]:
    """Large sweeps take turns, so that fits side by side stay within the memory of the largest."""
    return _LARGE_SWEEP if layout.length * FITS_AT_ONCE > MOST_ENTRIES else nullcontext()


def reporter(progress: Progress | None, usual_steps: float) -> Callable[[], None]:
    """A function to call at each step. Their number is not known, so the share nears 1 without reaching it."""
    steps, started = count(), monotonic()

    def report() -> None:
        if progress:
            share, elapsed = next(steps) / usual_steps, monotonic() - started
            share = share if share < STEADY_SHARE else 1 - (1 - STEADY_SHARE) * STEADY_SHARE / share
            progress(share, stage_at(share, elapsed))

    return report


def stage_at(share: float, elapsed: float) -> str:
    left = elapsed * (1 - share) / share if share and elapsed > SECONDS_TO_ESTIMATE else 0
    return f"Fitting, about {_duration(left)} left" if left > SHORTEST_ESTIMATE else "Fitting"


def _duration(seconds: float) -> str:
    return f"{max(round(seconds / 10), 1) * 10} seconds" if seconds < 95 else f"{seconds / 60:.0f} minutes"


def parallel_map[Item, Product](
    work: Callable[[Item, Progress | None], Product],
    items: Sequence[Item],
    progress: Progress | None,
    engine: str = FAST,
) -> list[Product]:
    """The products, in order, from threads: the heavy kernels release Python's lock.

    `progress` is called in this thread only, and stops all of the work if it raises.
    """
    # PyMC's chains fill the cores by themselves.
    if engine == PYMC or len(items) < 2 or _is_pooled.get():
        return [work(item, part_of(progress, done, len(items))) for done, item in enumerate(items)]
    shares, stopped, started = [0.0] * len(items), Event(), monotonic()

    def run(index: int) -> Product:
        def note(share: float, _: str) -> None:
            if stopped.is_set():
                raise CancelledError
            shares[index] = share

        _is_pooled.set(True)
        note(0, "")
        product = work(items[index], note)
        shares[index] = 1
        return product

    # The limit on BLAS threads belongs to the whole process, so it has to outlast each fit's own.
    with numerical_guard(), ThreadPoolExecutor(FITS_AT_ONCE) as threads:
        try:
            futures = [threads.submit(run, index) for index in range(len(items))]
            while (state := wait(futures, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
                if progress:
                    share = sum(shares) / len(items)
                    progress(share, stage_at(share, monotonic() - started))
            return [future.result() for future in futures]
        finally:
            stopped.set()


def part_of(progress: Progress | None, done: int, total: int) -> Progress | None:
    """The progress callback for the next of several equal parts of the work."""
    prefix = f"Step {done + 1} of {total}. " if total > 1 else ""
    return progress and (lambda share, stage: progress((done + share) / total, prefix + stage))
