"""Every model on every crime type and definition of neighbors of every real city, cheapest first.

python -m benchmarks.everything FOLDER [MODEL ...]

Each fit must give a finite, checked result or a plain reason. The folder keeps the cities and the outcomes, so a
second run tries only what is left and what failed.
"""

import json
import os
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.detroit import TRACTS
from spatialcrime import Question, import_city
from spatialcrime.analyses.spots.classes import find_spots
from spatialcrime.city.catalog import load_city
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.defaults import with_model
from spatialcrime.runner import Runner
from tests.helpers.shared import REAL_CITIES

SPOTS, FITTED, REFUSED, FAILED = "spots", "fitted", "refused", "FAILED"
COMMUTING = ("commuting:3", "commuting:3:learned", "commuting:3:only")
RELATIVE_COST = {"svc": 100, SPOTS: 10, "gwpr": 4}
MOST_SECONDS = 600
# A Poisson model's fitted total is exactly the observed one. This is the gap allowed, in standard deviations.
TOTAL_GAP = 0.1
MOST_INFLATION = 5


def opened(name, sources):
    try:
        return load_city(name)
    except SpatialCrimeError:
        return import_city(name, sources)


def grid(cities, models):
    """Rows of city, crime, model and neighbors."""
    rows = {}
    for name, city in cities.items():
        for spelled in ("border", "soi", *(() if city.commuting is None else COMMUTING)):
            for model in models:
                question = with_model(Question(name), "bym" if model == SPOTS else model, Neighbors.parse(spelled))
                cost = len(city.areas) * RELATIVE_COST.get(model, 1) * (5 if spelled in COMMUTING else 1)
                for crime in ("all", *city.crime_types):
                    rows.setdefault((name, crime, model, question.neighbors), cost)
    return sorted(rows, key=rows.get)


def check(answer):
    fit, data = answer.fit, answer.data.regression
    lower, upper = answer.result.risks.interval()
    figures = [fit.coefficients, fit.hyperparameters["median"], lower, upper, list(answer.result.criteria.values())]
    assert all(np.isfinite(values).all(axis=None) for values in figures), "a figure is not finite"
    assert (lower <= upper).all(), "an interval is upside down"
    fitted = fit.risks.mean @ np.exp(data.offset)
    assert fitted < MOST_INFLATION * data.y.sum(), f"the fitted total is {fitted / data.y.sum():.1f} times the true one"
    if fit.engine == "fast" and data.family == "poisson":
        gap = (fitted - data.y.sum()) / np.sqrt(data.y.sum())
        assert abs(gap) < TOTAL_GAP, f"the fitted total is {gap:.2f} standard deviations off"


def run(city, crime, model, neighbors):
    deadline = time.process_time() + MOST_SECONDS

    def watch(*_):
        assert time.process_time() < deadline, f"it ran for over {MOST_SECONDS} s"

    try:
        if model == SPOTS:
            Runner(city, progress=watch).need(find_spots(Question(city.name, crime, neighbors=neighbors)))
        else:
            check(Runner(city, progress=watch).fit(Question(city.name, crime, neighbors=neighbors, model=model)))
    except SpatialCrimeError as error:
        return REFUSED, str(error).replace(crime, "CRIME")
    except Exception:
        return FAILED, traceback.format_exc(limit=-2)
    return FITTED, ""


def main(folder, *models):
    os.environ["SPATIALCRIME_HOME"], log = folder, Path(folder, "outcomes.jsonl")
    cities = {name: opened(name, sources) for name, sources in (REAL_CITIES | {"Detroit tracts": TRACTS}).items()}
    log.touch()
    outcomes = {tuple(row): rest for row, *rest in map(json.loads, log.read_text().splitlines())}
    rows = grid(cities, models or [*MODELS, SPOTS])
    for row in rows:
        if row not in outcomes or outcomes[row][0] == FAILED:
            started = time.process_time()
            outcomes[row] = [*run(cities[row[0]], *row[1:]), round(time.process_time() - started, 2)]
            with log.open("a") as file:
                print(json.dumps([row, *outcomes[row]]), file=file)
    for (outcome, reason), count in Counter(tuple(outcomes[row][:2]) for row in rows).most_common():
        print(f"{count:6,} {outcome} {reason}")
    return any(outcomes[row][0] == FAILED for row in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
