"""The outlook's hit rates on the top 1% and 5% of land, beside its baselines and gradient boosting on the same inputs.

python -m benchmarks.outlook [CITY ...]
"""

import os
import sys
import tempfile
import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from spatialcrime import Question, import_city
from spatialcrime.analyses.outlook import backtest
from spatialcrime.analyses.outlook.data import OutlookData
from spatialcrime.analyses.outlook.model import LEARNING_SPELLS
from spatialcrime.question.places import Place
from tests.helpers.shared import REAL_CITIES

CRIMES = {
    "DC": ("Homicide", "Burglary", "Assault"),
    "Chicago": ("Homicide", "Robbery", "Burglary", "Vehicle theft", "Assault", "Theft"),
    "New York": ("Shooting",),
}
BOOSTING, REFIT_EVERY, EMPTY_PLACES = "Gradient boosting", 13, 6000


def boosting(data):
    """Poisson loss, rising with each of the outlook's own maps. It is fitted anew each year, on a sample of places."""
    past, ground, random, fitted = data.past, data.past.ground, np.random.default_rng(0), {}
    places = np.flatnonzero(ground.land)

    def inputs(spell, parts, rows):
        maps = past.maps(spell)
        return np.column_stack([ground.by_place(maps.get(part, ground.even))[rows] for part in parts])

    for first in backtest.tested_spells(past)[::REFIT_EVERY]:
        parts, tables = past.parts(first), []
        for spell in range(max(first - LEARNING_SPELLS, 1), first):
            counts = ground.by_place(past.own.between(spell, spell + 1))
            rows = [np.flatnonzero(counts * ground.land), np.setdiff1d(places, np.flatnonzero(counts))]
            kept = [random.choice(own, min(len(own), EMPTY_PLACES), replace=False) for own in rows]
            weights = np.concatenate(
                [np.full(len(k), len(own) / max(len(k), 1)) for own, k in zip(rows, kept, strict=True)]
            )
            tables.append((inputs(spell, parts, np.concatenate(kept)), counts[np.concatenate(kept)], weights))
        learner = HistGradientBoostingRegressor(
            loss="poisson",
            learning_rate=0.07,
            max_iter=150,
            max_leaf_nodes=15,
            min_samples_leaf=100,
            l2_regularization=5,
            early_stopping=False,
            monotonic_cst=[1] * len(parts),
            random_state=0,
        )
        fitted[first] = parts, learner.fit(*map(np.concatenate, zip(*tables, strict=True)))

    def forecast(spell):
        parts, learner = fitted[max(first for first in fitted if first <= spell)]
        scores = np.zeros(len(ground.land))
        scores[places] = learner.predict(inputs(spell, parts, places))
        return scores

    return forecast


def main(wanted):
    for name in wanted or CRIMES:
        city = import_city(name, REAL_CITIES[name])
        for crime in CRIMES[name]:
            started = time.perf_counter()
            data = OutlookData.of(city, Question(name, crime), Place())
            record = backtest.score(data, backtest.forecasters(data))
            seconds, started = time.perf_counter() - started, time.perf_counter()
            peer = backtest.score(data, {(BOOSTING, 0): boosting(data)})
            ratio = (time.perf_counter() - started) / seconds
            rates = [100 * own for found in (record, peer) for _, own in found.hit_rates.iterrows()]
            figures = "; ".join(f"{own.name} {own.iloc[0]:.1f}, {own.iloc[1]:.1f}" for own in rates)
            print(
                f"{name} {crime}: {figures}. {seconds:.1f} s; boosting alone takes {ratio:.1f} times as long",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        os.environ["SPATIALCRIME_HOME"] = home
        main(sys.argv[1:])
