"""The models over time on Chicago against already-compiled nutpie, the screen on Poland, and the back-tests.

python -m benchmarks.trends
"""

import os
import tempfile

import numpy as np
import nutpie
from threadpoolctl import threadpool_limits

from benchmarks.models import timed
from spatialcrime import Question, backtest, import_city, spots
from spatialcrime.analyses.screen.fitting import screen_measures
from spatialcrime.engine.ep.fast import warm_up
from spatialcrime.engine.fit import Risks
from spatialcrime.engine.models.over_time import RISK
from spatialcrime.engine.panel import fit_panel
from spatialcrime.engine.pymc.nuts import diagnose
from spatialcrime.engine.pymc.translation import translate
from spatialcrime.question.panel import prepare_panel
from tests.helpers.shared import REAL_CITIES
from tests.helpers.trends import trending_covariates, with_yearly_measures

BACKTESTS = {"Chicago": ("Theft", "Robbery", "Homicide"), "DC": ("Assault", "Burglary"), "New York": ("Shooting",)}


def against_nutpie(panel):
    """Two chains of nutpie's default tuning and 500 draws, however few of those are effective."""
    ours = theirs = 0
    for model in (panel.declared(RISK, panel.covariates(panel.question.covariates)), panel.declared("both")):
        fit, seconds = timed(fit_panel, model)
        options = {"draws": 500, "chains": 2, "cores": 1, "seed": 1, "progress_bar": False}
        translated, recorded = translate(model)
        compiled = nutpie.compile_pymc_model(translated, var_names=recorded)
        trace, peer_seconds = timed(nutpie.sample, compiled, **options)
        chains = {name: values.to_numpy() for name, values in trace.posterior.data_vars.items()}
        exact = Risks.from_draws(np.concatenate(chains["combination"]))
        gap, effective = (np.abs(fit.areas.mean - exact.mean) / exact.sd).max(), diagnose(model, chains, 0)
        print(f"  largest gap {gap:.2f} sd; nutpie had {effective['effective_draws']:.0f} effective draws")
        ours, theirs = ours + seconds, theirs + peer_seconds
    print(f"Both models: {ours:.2f} s; nutpie {theirs:.0f} s: {theirs / ours:.0f} times as fast (target 20)")


def main():
    warm_up()
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        cities = {name: import_city(name, REAL_CITIES[name]) for name in (*BACKTESTS, "Poland")}
        for by, target in (("year", 2), ("month", 15)):
            seconds = timed(spots, Question("Chicago", "Theft", by=by))[1]
            print(f"Chicago theft by {by}, from loading to the report: {seconds:.1f} s (target {target} s)")
        against_nutpie(prepare_panel(cities["Chicago"], Question("Chicago", "Theft")))

        poland = with_yearly_measures(
            cities["Poland"], trending_covariates(cities["Poland"], np.random.default_rng(0)), 2015
        )
        found, seconds = timed(
            screen_measures, prepare_panel(poland, Question("Poland", start="2015-01-01", end="2019-12-31"))
        )
        print(f"Screen of {len(found.effects)} covariates, Poland 2015 to 2019: {seconds:.1f} s (target 15 s)")
        for name, crimes in BACKTESTS.items():
            for crime in crimes:
                print(spots(Question(name, crime)).headline, backtest(Question(name, crime)), sep="\n", end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
