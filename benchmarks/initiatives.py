"""Made-up initiatives at real records' worst places: how often nothing is called a change, and a planted drop found.

python -m benchmarks.initiatives [TRIALS]
"""

import os
import sys
import tempfile
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from spatialcrime import Question, import_city
from spatialcrime.analyses.initiatives.counterfactual import Stretches
from spatialcrime.analyses.initiatives.effect import FELL, UNCLEAR
from spatialcrime.analyses.initiatives.evaluation import measure
from spatialcrime.analyses.initiatives.units import RING, TREATED, UNTOUCHED, divide
from spatialcrime.city.coverage import days_in
from spatialcrime.city.initiatives import Initiative, on_areas, on_shapes
from spatialcrime.question.crimes import shared_spans
from spatialcrime.question.history import history_until
from spatialcrime.question.selecting import name_selection
from tests.helpers.shared import REAL_CITIES

CASES = {
    "DC": ("Assault", "Burglary"),
    "Chicago": ("Robbery", "Burglary", "Assault", "Vehicle theft"),
    "New York": ("Shooting",),
}
LENGTHS, DROP, ABOUT_300 = (91, 182, 243, 365), 0.3, (225, 375)


def trial(units, covered, count, random, drop):
    """The places that had most in the 3 to 12 months before a random date, for the 3 to 12 months after it."""
    days, before = random.choice(LENGTHS, 2)
    start = int(random.integers(550, days_in(covered) - 1 - days))
    chosen = np.zeros(units.own.size, bool)
    chosen[np.argsort(random.random(len(chosen)) / 10 - units.own.between(start - before, start))[:count]] = True
    own = units.own
    is_gone = chosen[own.unit] & (own.day >= start) & (random.random(len(own.day)) < drop)
    role = np.select([chosen, units.around(chosen)], [TREATED, RING], UNTOUCHED)
    planted = replace(units, role=role, own=replace(own, weight=own.weight * ~is_gone))
    return measure(Stretches(planted, start, int(days)), covered).inside


def main(trials):
    found = []
    for name, crimes in CASES.items():
        city = import_city(name, REAL_CITIES[name])
        square = city.areas.geometry[0].representative_point().buffer(0.0008)
        for crime in crimes:
            covered = shared_spans(city, selection := name_selection(city, Question(name, crime)).selection)
            history, random = history_until(city, selection, covered[-1][1]), np.random.default_rng(len(crime))
            for noun, count, places in (("areas", 10, on_areas(city, [0])), ("squares", 20, on_shapes([square]))):
                units = divide(city, Initiative("", covered[0][0], None, **places), history, covered)
                nothing = [trial(units, covered, count, random, 0) for _ in range(trials)]
                called, ratio = np.mean([(own.verdict != UNCLEAR, own.ratio.median) for own in nothing], axis=0)
                print(
                    f"{name} {crime}, {count} {noun}: {called:.1%} called a change, mean ratio {ratio:.3f}", flush=True
                )
                if noun == "areas" and np.mean([own.expected for own in nothing]) > 150:
                    found += [trial(units, covered, count, random, DROP) for _ in range(trials)]
    found = [own for own in found if ABOUT_300[0] < own.expected < ABOUT_300[1]]
    power, covers = np.mean(
        [(own.verdict == FELL, own.ratio.lower < 1 - DROP < own.ratio.upper) for own in found], axis=0
    )
    print(f"Of {len(found)} planted drops at about 300 expected, {power:.0%} are found, and {covers:.0%} are covered")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        os.environ["SPATIALCRIME_HOME"] = home
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
