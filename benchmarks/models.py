"""The commuting study's models, a sweep, GWPR against mgwr, and varying coefficients. One core.

python -m benchmarks.models
"""

import os
import tempfile
import time

import numpy as np
from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW
from spglm.family import Poisson
from threadpoolctl import threadpool_limits

from spatialcrime import Question, compare, import_city, sweep
from spatialcrime.engine.ep.fast import fit_fast, warm_up
from spatialcrime.engine.gwpr import fit_gwpr
from spatialcrime.engine.kernels import Kernel
from tests.helpers.shared import REAL_CITIES, reference_model, reference_points


def timed(work, *arguments, **options):
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def by_mgwr(model, points):
    data = (points, model.y[:, None], model.fixed_design[:, 1:])
    options = {"family": Poisson(), "offset": np.exp(model.offset)[:, None], "n_jobs": 1}
    bandwidth = Sel_BW(*data, **options).search()
    return bandwidth, GWR(*data, bandwidth, **options).fit().aicc


def against_mgwr(case):
    model, points = reference_model(case, "border", "gwpr"), reference_points(case)
    ours, seconds = timed(fit_gwpr, model, points, Kernel.parse("adaptive-bisquare"))
    (bandwidth, aicc), peer_seconds = timed(by_mgwr, model, points)
    print(
        f"GWPR with search, {case}: {seconds:.2f} s, AICc {ours.criteria['aicc']:,.1f} at "
        f"{ours.hyperparameters['median']['bandwidth']:.0f} areas; mgwr {peer_seconds:.1f} s, AICc {aicc:,.1f} at "
        f"{bandwidth:.0f}: {peer_seconds / seconds:.0f} times as fast (target 10)"
    )


def main():
    warm_up()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        import_city("DC", REAL_CITIES["DC"])
        question = Question("DC", "Assault", "2019-01-01", "2024-12-31", "commuting:3")
        for name, work, options, target in (
            ("The study's models", compare, {"study": True}, " (target 10 s)"),
            ("Every model", compare, {}, ""),
            ("Leroux sweep, with the verdict", sweep, {}, " (target 4 s)"),
        ):
            report, seconds = timed(work, question, **options)
            print(f"{name}, DC: {len(report.table)} fits in {seconds:.1f} s{target}")
    for case in ("dc_assault", "detroit_calls"):
        against_mgwr(case)
    seconds = timed(fit_fast, reference_model("detroit_calls", "border", "svc", "negbin", covariates=5))[1]
    print(f"Varying coefficients, Detroit, five covariates: {seconds:.1f} s (target 10 s)")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
