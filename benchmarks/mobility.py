"""Trips to flows, one fixed-effects fit, false alarms, and the prediction tables.

python -m benchmarks.mobility
"""

import os
import tempfile
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import statsmodels.api as sm
from pyarrow import csv

from benchmarks.importing import seconds
from spatialcrime import Question, Sources, import_city, update_city
from spatialcrime.analyses.mobility.flows import flows_of
from spatialcrime.analyses.mobility.forecast_wording import verdict
from spatialcrime.analyses.mobility.learning import forecast
from spatialcrime.analyses.mobility.weekly import Setup, for_year, week_of
from spatialcrime.city.catalog import load_city
from spatialcrime.engine.fixed_effects import fit_fixed_effects
from spatialcrime.question.question import Selection
from tests.helpers.shared import REAL_CITIES
from tests.helpers.weeks import simulate_week

TRIPS, REPEATS = 5_000_000, 200


def write_trips(city, path):
    """Between random points all over the city, so that nearly every pair of areas has a trip."""
    random, spots = np.random.default_rng(0), city.areas.sample_points(500, rng=0).get_coordinates().to_numpy()
    columns = {"started_at": np.datetime64("2013-01-01") + random.integers(365 * 86_400, size=TRIPS).astype("m8[s]")}
    for end in ("start", "end"):
        points = spots[random.integers(len(spots), size=TRIPS)] + random.normal(0, 1e-4, (TRIPS, 2))
        columns |= {f"{end}_lng": points[:, 0].round(6), f"{end}_lat": points[:, 1].round(6)}
    csv.write_csv(pa.table(columns), path)


def read_and_join(city, path):
    """The peer only reads and places. It routes and stores nothing."""
    rows = pd.read_csv(path, parse_dates=["started_at"])
    for end in ("start", "end"):
        gpd.GeoDataFrame(geometry=gpd.points_from_xy(rows[f"{end}_lng"], rows[f"{end}_lat"]), crs=4326).sjoin(
            city.areas
        )


def once(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def flows(folder):
    city = import_city("Chicago", REAL_CITIES["Chicago with trips"])
    write_trips(city, path := Path(folder, "trips.csv"))
    city, reading = once(update_city, "Chicago", Sources(trips=path))
    routing, peer = once(flows_of, city, 2013)[1], once(read_and_join, city, path)[1]
    print(
        f"{TRIPS:,} trips on {len(city.areas)} areas: stored in {reading:.1f} s, hourly flows in {routing:.1f} s more "
        f"(target 10 in all); read_csv + sjoin {peer:.0f} s, {peer / (reading + routing):.1f} times as long"
    )


def one_fit():
    counts, passing = simulate_week(0, 0.1, areas=280)
    covariates = {"passing": passing, "check_ins": simulate_week(1, 0, 280)[1], "past": simulate_week(2, 0, 280)[0]}
    ours = seconds(lambda: fit_fixed_effects(counts, covariates).coefficients)
    area, hour = np.indices(counts.shape).reshape(2, -1)
    design = np.column_stack([*(x.ravel() for x in covariates.values()), np.eye(280)[area], np.eye(168)[hour][:, 1:]])
    family = sm.families.NegativeBinomial(alpha=fit_fixed_effects(counts, covariates).dispersion)
    peer = once(sm.GLM(counts.ravel(), design, family).fit)[1]
    print(
        f"280 × 168 fit with both tests: {ours:.2f} s (target 0.3); "
        f"statsmodels, given the dispersion, {peer / ours:.0f} times as long"
    )


def false_alarms():
    def report(name, pairs):
        found = pd.DataFrame([fit_fixed_effects(counts, {"x": x}).coefficients.loc["x"] for counts, x in pairs])
        plain = (found["mean"].abs() > 1.96 * found["plain_sd"]).mean()
        print(
            f"{name}: plain errors {plain:.0%}, by area {(found['p'] < 0.05).mean():.0%}, "
            f"clear {found['clear'].mean():.0%}; mean slope {found['mean'].mean():.3f}"
        )

    week = week_of(import_city("Chicago", REAL_CITIES["Chicago with trips"]), Selection(("Theft",)), 2013, Setup())
    counts, passing = week.counts[week.modeled], week.flow("pass_through")[week.modeled] / 100
    report(
        "Divvy's profiles shuffled", ((counts, np.random.default_rng(n).permutation(passing)) for n in range(REPEATS))
    )
    for slope in (0, 0.1, 0.3):
        report(f"Own rhythms, slope {slope}", (simulate_week(1000 + n, slope, 280) for n in range(REPEATS)))


def prediction():
    new_york, demo = import_city("New York", REAL_CITIES["New York with trips"]), load_city("Demo City")
    for city, crime, year in ((new_york, "all", 2016), (demo, "Theft", 2024), (demo, "Burglary", 2024)):
        question = for_year(Question(city.name, crime), year)
        for tuned in (False, True) if city is new_york else (False,):
            found, taken = once(forecast, city, question, year + 1, Setup(), tuned)
            print(f"{city.name}, {crime}, {'tuned' if tuned else 'untuned'}: {taken:.0f} s. {verdict(found)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        flows(home)
        one_fit()
        false_alarms()
        prediction()
