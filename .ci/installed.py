"""Both engines of an installed copy give the same answer."""

import spatialcrime as sc
from spatialcrime.analyses.comparison import AGREEING_FITTED, AGREEING_SLOPES

fast, sampled = (sc.fit(sc.Question("St. Louis region"), engine) for engine in ("fast", "pymc"))
slopes = ((fast.coefficients["mean"] - sampled.coefficients["mean"]).abs() / sampled.coefficients["sd"])[1:].max()
fitted = (abs(fast.risks.mean - sampled.risks.mean) / sampled.risks.sd).max()
print(f"The engines are within {slopes:.2f} standard deviations on slopes, and {fitted:.2f} on fitted values.")
assert slopes < AGREEING_SLOPES
assert fitted < AGREEING_FITTED
