"""The share of true risks inside the 95% intervals, by model, on simulated maps of 300 areas. It takes half an hour.

python -m benchmarks.coverage [--maps 20] [--models leroux bym] [--prior area=invgamma:1,0.01] [--ties 15]
                              [--ranges]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.models.over_time import RISK
from spatialcrime.errors import FitError
from tests.helpers.intervals import GROWTH, SimulatedMap

PER_AREA, SDS = (0.15, 0.7, 5, 15), (0, 0.15, 0.45, 0.9, 1.4)
BAYESIAN = [key for key, declaration in MODELS.items() if declaration.is_bayesian]


def covered(simulated, *case):
    try:
        return simulated.covered(*case)
    except FitError:
        return np.nan


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--maps", type=int, default=20)
    parser.add_argument("--models", nargs="+", default=[*BAYESIAN, RISK, GROWTH])
    parser.add_argument("--prior", action="append", default=[])
    parser.add_argument("--ties", type=int, default=0, help="commuting ties per area")
    parser.add_argument("--ranges", action="store_true", help="take every incident as sensitive")
    options, cells = parser.parse_args(), list(product(PER_AREA, SDS))
    print("Incidents per area", *(f"{per_area:>4}" for per_area, _ in cells))
    print("Sd of log risk    ", *(f"{sd:>4}" for _, sd in cells))
    for key in options.models:
        maps = (SimulatedMap(seed, ties=options.ties, ranges=options.ranges) for seed in range(options.maps))
        shares = pd.DataFrame([covered(simulated, key, *cell, options.prior) for cell in cells] for simulated in maps)
        refused = f"{shares.isna().sum(axis=None)} of {shares.size} refused"
        print(f"{key:18}", *(f"{share:4.0%}" for share in shares.mean()), refused, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
