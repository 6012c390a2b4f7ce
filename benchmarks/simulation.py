"""Intervals and verdicts against planted truth, in simulated cities of 600 areas. A hundred take about 15 minutes.

python -m benchmarks.simulation [CITIES]
"""

import sys

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from spatialcrime import Question
from spatialcrime.analyses.commuting import CommutingTies
from spatialcrime.analyses.factors.local_models import really_varies
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, Neighbors, build_graph
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.importing.built_in.demo import simulate
from tests.helpers.truth import draw_counts, leroux_field, model_of, true_log_risk, with_counts

COVARIATES, SLOPES, SLOPE_SDS = (
    ["income", "vacancy", "median_age"],
    np.array([-0.3, 0.2, 0.0]),
    np.array([0, 0.1, 0.25]),
)
PER_AREA, FIELD_SD, TIE_WEIGHTS = 15, 0.6, (0, 0.1, 0.25, 1)
# Sparser counts are in coverage.py.
COVERAGE_CASES = [
    *((key, declaration.families[0]) for key, declaration in MODELS.items() if declaration.is_bayesian),
    ("leroux", "negbin"),
]


def coverage(graph, x, people, random):
    for key, family in COVERAGE_CASES:
        log_risk, local = true_log_risk(key, graph.adjacency.toarray(), x, SLOPES, random, SLOPE_SDS)
        expected, risk = PER_AREA * people / people.mean(), np.exp(log_risk)
        fit = fit_fast(model_of(key, graph, draw_counts(expected * risk, family, random), expected, x, family))
        (lower, upper), slopes = fit.risks.interval(), fit.coefficients.iloc[1:]
        row = {
            "case": f"{key} {family}",
            "slopes": ((slopes["lower"] < SLOPES) & (slopes["upper"] > SLOPES)).mean(),
            "risks": ((lower < risk) & (risk < upper)).mean(),
        }
        if fit.local:
            row["local slopes"] = (np.abs(fit.local.mean.iloc[:, 1:] - local) < 1.96 * fit.local.sd.iloc[:, 1:]).mean(
                axis=None
            )
            row |= {
                f"varies at sd {sd}": really_varies(fit.hyperparameters, n)
                for n, sd in zip(slopes.index, SLOPE_SDS, strict=True)
            }
        yield row


def verdicts(city, graph, x, people, random):
    ties = build_graph(city, Neighbors("commuting", DEFAULT_CUTOFF)).without(graph).adjacency.toarray()
    fields = {f"tie weight {w}": leroux_field(graph.adjacency.toarray() + w * ties, random) for w in TIE_WEIGHTS}
    # No commuting effect either, and not the kind of field that the verdict's model expects.
    patches = np.exp(-((cdist(city.centroids, city.centroids) / 1500) ** 2)) @ random.normal(size=len(x))
    fields["smooth patches and noise"] = patches / patches.std() + random.normal(0, 0.6, len(x))
    for name, field in fields.items():
        means = people * np.exp(x @ SLOPES + FIELD_SD * field / field.std())
        counts = draw_counts(PER_AREA * means / means.mean(), "poisson", random)
        question = Question(city.name, "Planted", covariates=COVARIATES)
        verdict = CommutingTies(question, [DEFAULT_CUTOFF], city=with_counts(city, counts)).result().details["verdict"]
        yield {
            "case": name,
            "helps": verdict["verdict"] == "helps",
            "full weight scores lower": verdict["equal"]["gain"] < 0,
            "learned weight": verdict["weight"]["median"],
        }


def main():
    covered, judged = [], []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 100):
        city, random = simulate("Simulated", 1000 + seed)[0], np.random.default_rng(seed)
        graph, people = build_graph(city, Neighbors()), (city.values["population"] + city.values["jobs"]).to_numpy()
        x = city.values[COVARIATES].apply(lambda values: (values - values.mean()) / values.std()).to_numpy()
        covered += coverage(graph, x, people, random)
        judged += verdicts(city, graph, x, people, random)
        print(f"{seed + 1} cities", end="\r", file=sys.stderr)
    for rows in (covered, judged):
        table = pd.DataFrame(rows).set_index("case").astype(float).groupby("case", sort=False).mean()
        print(table.to_string(float_format="{:.3f}".format, na_rep=""), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
