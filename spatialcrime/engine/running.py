"""What every in-process fit shares: thread and size limits, progress, and refusing an answer that is not finite."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from threading import Lock
from time import monotonic

import numpy as np
from threadpoolctl import ThreadpoolController

from spatialcrime.engine.cholesky import Layout
from spatialcrime.engine.fit import Fit, Progress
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
