"""Both engines of an installed copy give the same answer."""

import spatialcrime as sc
from spatialcrime.city.catalog import load_city
from spatialcrime.engine.diagnostics import AGREEING_FITTED, AGREEING_SLOPES, agreement
from spatialcrime.runner import Runner

question = sc.Question("St. Louis region")
gaps = agreement(*(Runner(load_city(question.city), engine).fit(question).fit for engine in ("fast", "pymc")))
print(f"Engines are within {gaps.slopes:.2f} standard deviations on slopes, and {gaps.fitted:.2f} on fitted values.")
assert gaps.slopes < AGREEING_SLOPES
assert gaps.fitted < AGREEING_FITTED
