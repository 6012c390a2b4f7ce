"""What every in-process fit shares: thread limits, progress, and refusing an answer that is not finite."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
from threadpoolctl import ThreadpoolController

from spatialcrime.errors import FitError
from spatialcrime.inference.fit import Fit, Progress

UNSETTLED = (
    "The model did not settle on an answer, so none is shown. This happens when the incidents fall in very "
    "few areas. Use fewer covariates, a longer period or more crime types."
)
_THREADS = ThreadpoolController()


@contextmanager
def numerics() -> Iterator[None]:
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


def part_of(progress: Progress | None, done: int, total: int, stage: str = "") -> Progress | None:
    """For the next of several equal parts of the work."""
    return progress and (lambda share, own_stage: progress((done + share) / total, stage or own_stage))


def reporter(progress: Progress | None, usual_steps: float) -> Callable[[], None]:
    """To call at each step. Their number is not known beforehand, so the share nears 1 without reaching it."""
    steps = count()
    return lambda: progress(float(np.tanh(next(steps) / usual_steps)), "Fitting") if progress else None
