"""The five fixed-effects models of crime on movement, and their variations."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from spatialcrime.analyses.mobility.flows import BORDER, CHECK_INS, IN_OUT, PASSING, SELF_LOOPS, TRANSIT
from spatialcrime.analyses.mobility.weekly import Setup, Week, own_week, resolve_year, week_of
from spatialcrime.city.choices import main_choices
from spatialcrime.city.city import City
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.fixed_effects import FALSE_ALARM_CHANCE, FEWEST_ROWS, FixedEffects, fit_fixed_effects
from spatialcrime.engine.running import reporter
from spatialcrime.errors import FitError
from spatialcrime.question.question import Question
from spatialcrime.runner import computation

BASELINE, PAST, MAIN = "baseline", "past", "1b"
FORMS = {
    BASELINE: (),
    "1a": (CHECK_INS,),
    "1b": (CHECK_INS, PASSING),
    "2a": (IN_OUT, SELF_LOOPS),
    "2b": (IN_OUT, SELF_LOOPS, PASSING),
}
SIMPLER = {"1a": BASELINE, "1b": "1a", "2a": BASELINE, "2b": "2a"}
PER_TRIPS = 100
MOST_TYPES, FEWEST_INCIDENTS = 6, 50


@dataclass(frozen=True, eq=False)
class Explanation:
    """Coefficients are those of `FixedEffects`, per PER_TRIPS trips."""

    models: pd.DataFrame
    """By form: aic, log_likelihood, dispersion, and the likelihood ratio and its p against the simpler form."""
    effects: pd.DataFrame
    """By form and flow."""
    by_type: pd.DataFrame
    by_activity: pd.DataFrame
    """The main form's, by crime type or activity, and flow."""
    by_routing: pd.DataFrame
    """Of passing through, by routing and form."""


@computation("Mobility models", Question.of_counts)
def explain(city: City, question: Question, progress: Progress | None, setup: Setup) -> Explanation:
    selection, year = resolve_year(city, question)
    week, step = own_week(city, selection, year, setup), reporter(progress, 10)

    def fit(data: Week, form: str, **instead: np.ndarray) -> FixedEffects:
        step()
        return _fit(data, {kind: data.flow(kind) for kind in FORMS[form]} | instead)

    fits = {form: fit(week, form) for form in FORMS}
    by_type, by_activity = {}, {}
    for label in main_choices(city)[:MOST_TYPES]:
        # A type may lack that year, or have too few incidents.
        with suppress(FitError):
            own = replace(selection, crimes=(label,))
            by_type[label] = fits[MAIN] if own == selection else fit(week_of(city, own, year, setup), MAIN)
    for label, check_ins in week.flows.by_activity.items():
        by_activity[label] = fit(week, MAIN, **{CHECK_INS: check_ins * week.share})
    by_routing = {}
    for routing in (BORDER, TRANSIT) if city.transit is not None else (BORDER,):
        rerouted = None if routing == setup.routing else week_of(city, selection, year, replace(setup, routing=routing))
        forms = {form: fit(rerouted, form) if rerouted else fits[form] for form in FORMS if PASSING in FORMS[form]}
        by_routing[routing] = _stacked(forms).xs(PASSING, level=1)
    return Explanation(
        _compared(fits), _stacked(fits), _among_several(by_type), _among_several(by_activity), pd.concat(by_routing)
    )


def _fit(week: Week, flows: dict[str, np.ndarray]) -> FixedEffects:
    if (areas := week.modeled.sum()) < FEWEST_ROWS:
        raise FitError(
            f"Too few areas have enough residents and trips: {areas}, where it takes {FEWEST_ROWS}. Lower the limits."
        )
    if week.counts[week.modeled].sum() < FEWEST_INCIDENTS:
        raise FitError(f"The areas with trips have under {FEWEST_INCIDENTS} such incidents that year. Add crime types.")
    covariates = ({} if week.past is None else {PAST: week.past}) | {k: v / PER_TRIPS for k, v in flows.items()}
    return fit_fixed_effects(week.counts[week.modeled], {name: v[week.modeled] for name, v in covariates.items()})


def _stacked(fits: dict[str, FixedEffects]) -> pd.DataFrame:
    return pd.concat({label: fit.coefficients for label, fit in fits.items() if fit.names}) if fits else pd.DataFrame()


def _among_several(fits: dict[str, FixedEffects]) -> pd.DataFrame:
    """The coefficients with Bonferroni's correction, since one of several would often pass by chance."""
    table = _stacked(fits)
    return table.assign(clear=table["clear"] & (table["p"] * len(fits) < FALSE_ALARM_CHANCE)) if fits else table


def _compared(fits: dict[str, FixedEffects]) -> pd.DataFrame:
    rows = {}
    for form, fit in fits.items():
        rows[form] = {"aic": fit.aic, "log_likelihood": fit.log_likelihood, "dispersion": fit.dispersion}
        if form in SIMPLER and (added := fit.parameters - fits[SIMPLER[form]].parameters):
            ratio = max(2 * (fit.log_likelihood - fits[SIMPLER[form]].log_likelihood), 0)
            rows[form] |= {"likelihood_ratio": ratio, "p": chdtrc(added, ratio)}
    return pd.DataFrame(rows.values(), list(rows), ["aic", "log_likelihood", "dispersion", "likelihood_ratio", "p"])
