"""The PyMC engine: NUTS through nutpie, run longer until it passes its checks or gives up."""

import warnings
from typing import Any
from urllib.parse import unquote

import numpy as np

with warnings.catch_warnings():
    # ArviZ 0.x announces its successor on import.
    warnings.simplefilter("ignore", FutureWarning)
    import arviz
    import nutpie
    import pytensor

from spatialcrime.errors import FitError
from spatialcrime.inference import convergence
from spatialcrime.inference.draws import summarize
from spatialcrime.inference.fit import Fit, Progress
from spatialcrime.inference.pymc_model import MEAN_LOG_RISK, translate
from spatialcrime.models.model import Model

CHAINS, ATTEMPTS = 2, 3
TUNING_DRAWS = 1000
# Draws per chain of the first attempt, and the fewest and most of a later one.
FIRST_DRAWS, LONGER_DRAWS = 3000, (12_000, 40_000)
MOST_STORED_VALUES = 2e7
SECONDS_BETWEEN_REPORTS = 1.5


def fit_pymc(model: Model, progress: Progress | None = None, seed: int = 1) -> Fit:
    return summarize(model, *sample(model, progress, seed))


def sample(
    model: Model, progress: Progress | None = None, seed: int = 1
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Draws with the chains pooled, and diagnostics. `progress` receives the share done of the current attempt."""
    if progress:
        progress(0.0, "Compiling the model")
    compiled = compile_model(model)
    draws, target_accept = FIRST_DRAWS, 0.85
    for attempt in range(ATTEMPTS):
        sampler = nutpie.sample(
            compiled,
            draws=draws,
            tune=TUNING_DRAWS,
            chains=CHAINS,
            seed=seed + attempt,
            target_accept=target_accept,
            progress_bar=False,
            blocking=False,
        )
        stage = "Sampling again, for longer" if attempt else "Sampling"
        trace = _follow(sampler, draws, stage, progress) if progress else sampler.wait()
        chains = {unquote(name): values.to_numpy() for name, values in trace.posterior.data_vars.items()}
        diagnostics = diagnose(model, chains, float(trace.sample_stats["diverging"].sum()))
        if not convergence.faults(diagnostics):
            return {name: values.reshape(-1, *values.shape[2:]) for name, values in chains.items()}, diagnostics
        # A posterior with two modes needs length, and one with a funnel needs smaller steps.
        wanted = 3 * draws * convergence.FEWEST_EFFECTIVE_DRAWS / np.fmax(diagnostics["effective_draws"], 1)
        draws = int(
            np.clip(min(wanted, MOST_STORED_VALUES / max(chain[0, 0].size for chain in chains.values())), *LONGER_DRAWS)
        )
        target_accept = 0.95 if diagnostics["divergences"] else target_accept
    raise FitError(convergence.verdict(diagnostics))


def compile_model(model: Model) -> Any:
    # Everything runs through numba, so a C compiler is neither needed nor worth its time.
    with pytensor.config.change_flags(cxx=""), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Loop fusion failed|PyTensor could not link")
        translated, recorded = translate(model)
        return nutpie.compile_pymc_model(translated, var_names=recorded)


def diagnose(model: Model, posterior: dict[str, np.ndarray], divergences: float) -> dict[str, float]:
    """Over the slopes and hyperparameters. The intercept trades off against a term's mean and is not reported."""
    beta = posterior["beta"]
    chains = [posterior[parameter.name] for parameter in model.hyperparameters]
    chains += [*beta.transpose(2, 0, 1)[1:], posterior[MEAN_LOG_RISK]]
    return {
        "r_hat": max(float(arviz.rhat(chain)) for chain in chains),
        "effective_draws": min(float(arviz.ess(chain)) for chain in chains),
        "divergences": divergences,
        "draws": float(beta.shape[0] * beta.shape[1]),
    }


def _follow(sampler: Any, draws: int, stage: str, progress: Progress) -> Any:
    while True:
        try:
            return sampler.wait(timeout=SECONDS_BETWEEN_REPORTS)
        except TimeoutError:
            # nutpie's progress callback needs Python 3.12, so count the draws made so far.
            partial = sampler.inspect()
            done = sum(int(partial[group]["energy"].count()) for group in ("warmup_sample_stats", "sample_stats"))
            progress(done / (CHAINS * (TUNING_DRAWS + draws)), stage)
