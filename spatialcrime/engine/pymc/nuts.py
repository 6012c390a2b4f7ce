"""The PyMC engine: NUTS, run longer until it passes its checks or gives up."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from time import monotonic
from typing import Any
from unittest.mock import patch
from urllib.parse import unquote

import numpy as np
import pymc as pm
import pytensor
from arviz_stats import ess, rhat
from pymc.progress_bar import ProgressBarManager

from spatialcrime.engine.diagnostics import FEWEST_EFFECTIVE_DRAWS, convergence_faults, convergence_verdict
from spatialcrime.engine.fit import Fit, Progress
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.pymc.draws import summarize
from spatialcrime.engine.pymc.translation import MEAN_LOG_RISK, translate
from spatialcrime.errors import FitError

CHAINS, ATTEMPTS = 2, 3
# nutpie's chains are threads. PyMC's own would be processes, each of which runs the caller's script again.
CHAINS_AT_ONCE = CHAINS if find_spec("nutpie") else 1
TUNING_DRAWS = 1000
# Draws per chain of the first attempt, and the fewest and most of a later one.
FIRST_DRAWS, LONGER_DRAWS = 3000, (12_000, 40_000)
MOST_STORED_VALUES = 2e7
SECONDS_BETWEEN_REPORTS = 0.5


def fit_pymc(model: Model, progress: Progress | None = None, seed: int = 1) -> Fit:
    return summarize(model, *sample(model, progress, seed))


def sample(
    model: Model, progress: Progress | None = None, seed: int = 1
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Draws with the chains pooled, and diagnostics.

    `progress` receives the share done of the current attempt, perhaps in another thread. It cannot stop the run:
    Ctrl+C does, or ending the process.
    """
    if progress:
        progress(0.0, "Compiling the model")
    with _quietly():
        translated, recorded = translate(model)
    draws, target_accept = FIRST_DRAWS, 0.85
    for attempt in range(ATTEMPTS):
        stage = "Sampling again, for longer" if attempt else "Sampling"
        with _quietly(), _ProgressRelay(progress, stage, CHAINS * (TUNING_DRAWS + draws)).in_use(), _interruptible():
            trace = pm.sample(
                draws,
                tune=TUNING_DRAWS,
                chains=CHAINS,
                cores=CHAINS_AT_ONCE,
                random_seed=seed + attempt,
                target_accept=target_accept,
                var_names=recorded,
                compute_convergence_checks=False,
                model=translated,
                backend="numba",
            )
        chains = {unquote(name): values.to_numpy() for name, values in trace.posterior.data_vars.items()}
        diagnostics = diagnose(model, chains, float(trace.sample_stats["diverging"].sum()))
        if not convergence_faults(diagnostics):
            return {name: values.reshape(-1, *values.shape[2:]) for name, values in chains.items()}, diagnostics
        # A posterior with two modes needs length, and one with a funnel needs smaller steps.
        wanted = 3 * draws * FEWEST_EFFECTIVE_DRAWS / np.fmax(diagnostics["effective_draws"], 1)
        draws = int(
            np.clip(min(wanted, MOST_STORED_VALUES / max(chain[0, 0].size for chain in chains.values())), *LONGER_DRAWS)
        )
        target_accept = 0.95 if diagnostics["divergences"] else target_accept
    raise FitError(convergence_verdict(diagnostics))


def diagnose(model: Model, posterior: dict[str, np.ndarray], divergences: float) -> dict[str, float]:
    """Diagnostics of the slopes and hyperparameters. The intercept trades off against a term's mean, so is left out."""
    beta = posterior["beta"]
    chains = [posterior[parameter.name] for parameter in model.hyperparameters]
    chains += [*beta.transpose(2, 0, 1)[1:], posterior[MEAN_LOG_RISK]]
    return {
        "r_hat": max(float(rhat(chain)) for chain in chains),
        "effective_draws": min(float(ess(chain)) for chain in chains),
        "divergences": divergences,
        "draws": float(beta.shape[0] * beta.shape[1]),
    }


class _ProgressRelay(nullcontext[None]):
    """Takes the place of PyMC's progress bars, which both samplers update. A `callback` would rule out nutpie."""

    def __init__(self, progress: Progress | None, stage: str, steps: int) -> None:
        super().__init__()
        self.progress, self.stage, self.steps = progress, stage, steps
        self.done, self.due = 0.0, 0.0

    def in_use(self) -> Any:
        return patch.object(ProgressBarManager, "_create_backend", return_value=self)

    def update(self, task_id: int, advance: float, **_: Any) -> None:
        self.done += advance
        if self.progress and monotonic() > self.due:
            self.due = monotonic() + SECONDS_BETWEEN_REPORTS
            self.progress(min(self.done / self.steps, 1), self.stage)


@contextmanager
def _quietly() -> Iterator[None]:
    # Everything runs through numba, so a C compiler is neither needed nor worth its time.
    with (
        pytensor.config.change_flags(cxx=""),
        patch.object(logging.getLogger(pm.sample.__module__), "disabled", True),
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
    ):
        warnings.filterwarnings("ignore", "Loop fusion failed|PyTensor could not link")
        yield


class _Interrupted(BaseException):
    """Ctrl+C under another name."""


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lets Ctrl+C stop the run. PyMC would go on to the next chain, and return the draws so far as if they were all."""

    def interrupt(*_: object) -> None:
        raise _Interrupted

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except _Interrupted:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, usual)
