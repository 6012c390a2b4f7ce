"""Spots, recent change and the screen against planted truth. A hundred cities and 20 screens take about ten minutes.

python -m benchmarks.trend_truth [CITIES]
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from spatialcrime import Question
from spatialcrime.analyses.recent.counting import recent_by_area
from spatialcrime.analyses.screen.fitting import FALSE_ALARM_CHANCE, screen_measures
from spatialcrime.analyses.spots.classes import COLD, HOT, find_spots
from spatialcrime.importing.build import build_city
from spatialcrime.importing.built_in.demo import SEED, simulate
from spatialcrime.runner import Runner
from tests.helpers.shared import REAL_CITIES
from tests.helpers.trends import monthly_means, planted_spots, trending_covariates, with_incidents, with_yearly_measures

PER_YEAR = (5, 30, 150)
QUESTION = Question("Simulated", covariates=())


def without_trends(city, random, per_year):
    """It ends in August, and its incidents come in bunches."""
    counts = random.poisson(monthly_means(city, random, per_year / 1.25))[:-4]
    city = with_incidents(city, counts, random, victims=1.25)
    changes = Runner(city).need(recent_by_area(QUESTION)).comparisons
    row = {"comparisons that flag an area": np.mean([change.areas["flag"].any() for change in changes])}
    for name, family in (("shows a hot spot", "auto"), ("as Poisson", "poisson")):
        spots = Runner(city).need(find_spots(Question("Simulated", covariates=(), family=family)))
        row[name] = (spots.flagged()["flag"] == HOT).any()
    return row


def with_spots(city, random, per_year, clustered):
    truth, means = planted_spots(city, random, per_year, clustered)
    areas = Runner(with_incidents(city, random.poisson(means), random)).need(find_spots(QUESTION)).flagged()
    found, kind = areas["flag"].map({HOT: 1, COLD: -1}).fillna(0), "clustered" if clustered else "scattered"
    return {
        f"{kind} hot found": (found[truth > 0] > 0).mean(),
        f"{kind} cold found": (found[truth < 0] < 0).mean(),
        f"{kind} false": ((found != 0) & (found != truth)).sum(),
    }


def main():
    count, rows = int(sys.argv[1]) if sys.argv[1:] else 100, []
    city = simulate("Simulated", SEED)[0]
    for seed in range(count):
        random, per_year = np.random.default_rng(seed), PER_YEAR[seed % len(PER_YEAR)]
        planted = with_spots(city, random, per_year, clustered=seed % 2)
        rows.append({"per area and year": per_year} | without_trends(city, random, per_year) | planted)
    print(pd.DataFrame(rows).astype(float).groupby("per area and year").mean().T.round(3), flush=True)

    poland, alarms = build_city("Poland", REAL_CITIES["Poland"]), []
    for seed in range(count // 5):
        city = with_yearly_measures(poland, trending_covariates(poland, np.random.default_rng(1000 + seed)), 2015)
        crime = list(poland.crime_types)[seed % len(poland.crime_types)]
        effects = Runner(city).need(screen_measures(Question("Poland", crime, "2015-01-01", "2019-12-31"))).effects
        alarms.append((effects["p"] < FALSE_ALARM_CHANCE).any())
    print(f"{sum(alarms)} of {len(alarms)} screens of 64 unrelated covariates on Poland flag any")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
