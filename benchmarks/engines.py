"""Detroit's Leroux model: the fast engine, with all criteria, against already-compiled nutpie. One core each.

python -m benchmarks.engines
"""

import statistics
import time

import arviz_stats
import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from scipy import sparse

from spatialcrime.engine.ep.fast import fit_fast, warm_up
from tests.helpers.shared import reference_model

EFFECTIVE_DRAWS, REPEATS = 400, 5


def hand_tuned_peer(model):
    """Written for this case alone: the linear predictor is the parameter, and the determinant is precomputed."""
    laplacian = model.terms[0].parts[0]
    eigenvalues, pairs = np.linalg.eigvalsh(laplacian.toarray()).clip(min=0), sparse.triu(laplacian, 1, "coo")
    with pm.Model() as peer:
        beta = pm.Normal("beta", 0, 100_000**0.5, shape=len(model.fixed))
        tau2, rho = pm.InverseGamma("tau2", 1, 0.01, initval=1), pm.Uniform("rho")
        log_risk = pm.Flat("log_risk", shape=len(model.y), initval=np.log(model.y + 0.5) - model.offset)
        field = log_risk - pt.dot(model.fixed_design, beta)
        squares = rho * ((field[pairs.row] - field[pairs.col]) ** 2).sum() + (1 - rho) * (field**2).sum()
        pm.Potential("car", (pt.log((rho * eigenvalues + 1 - rho) / tau2).sum() - squares / tau2) / 2)
        pm.Poisson("count", pt.exp(log_risk + model.offset), observed=model.y)
    return nutpie.compile_pymc_model(peer, var_names=["beta", "tau2", "rho"])


def nutpie_seconds(compiled, seed):
    """The shortest two-chain run, with nutpie's default tuning, that gives enough effective draws."""
    for draws in range(200, 5000, 50):
        started = time.perf_counter()
        posterior = nutpie.sample(compiled, draws=draws, chains=2, cores=1, seed=seed, progress_bar=False).posterior
        seconds = time.perf_counter() - started
        chains = [posterior["tau2"].values, posterior["rho"].values, *posterior["beta"].values.transpose(2, 0, 1)[1:]]
        if min(arviz_stats.ess(chain) for chain in chains) >= EFFECTIVE_DRAWS:
            return seconds
    raise RuntimeError("nutpie never reached enough effective draws")


def fast_seconds():
    model = reference_model("detroit_calls", "border", "leroux")
    started = time.perf_counter()
    fit_fast(model)
    return time.perf_counter() - started


def main():
    warm_up()
    compiled = hand_tuned_peer(reference_model("detroit_calls", "border", "leroux"))
    runs = [(fast_seconds(), nutpie_seconds(compiled, seed)) for seed in range(REPEATS)]
    fast, peer = (statistics.median(column) for column in zip(*runs, strict=True))
    print(f"Fast engine {fast:.3f} s, nutpie {peer:.2f} s: {peer / fast:.0f} times as fast (target 10)")


if __name__ == "__main__":
    main()
