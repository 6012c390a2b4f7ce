"""Does movement predict crime? Learners are trained and tuned on one year, and scored on a later one."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from spatialcrime.analyses.mobility.explanation import BASELINE, FEWEST_INCIDENTS, FORMS, SIMPLER
from spatialcrime.analyses.mobility.flows import BORDER, PASSING, TRANSIT
from spatialcrime.analyses.mobility.weekly import Setup, Week, resolve_year, week_of, years_on_record
from spatialcrime.city.city import City, Span
from spatialcrime.city.coverage import days_in
from spatialcrime.city.records import HOURS
from spatialcrime.engine.fit import Progress
from spatialcrime.errors import FitError
from spatialcrime.question.crimes import shared_spans
from spatialcrime.question.question import Question, Selection
from spatialcrime.runner import computation
from spatialcrime.text import listed

HISTORICAL, FOREST, NET = "historical", "forest", "net"
STANDARD, REROUTED, SOCIAL = "standard", "rerouted", "social"
FULL, NEARLY_A_YEAR = "2b", 330
NEEDS = (
    "Prediction needs trips and crime for two calendar years, one to learn from and one to test on, each covered for "
    "at least 11 months, and crime for the year before each."
)

_SIGNS = {
    "disadvantage": {"poverty": 1, "unemployment": 1, "income": -1, "bachelors": -1},
    "residential stability": {"renters": -1, "vacancy": -1},
    "heterogeneity": {"diversity": 1},
}
_GROUPS = (r"white|wht", r"black|blk", r"hisp(anic)?", r"asian")


@dataclass(frozen=True, eq=False)
class Forecast:
    scores: pd.DataFrame
    """By variant, learner and form: mse, mae, r2, settings, and the gain in mse over the historical profile, the same
    learner without mobility and the same without pass-through. The last two have a Wilcoxon p on the areas' errors."""
    predicted: np.ndarray
    """By the full forest: incidents in the test year, per area of the city and hour. NaN is not modeled."""
    spans: tuple[Span, ...]
    """Of the test year."""
    indices: list[str]


def year_pairs(city: City, selection: Selection) -> list[tuple[int, int]]:
    """The years that can be trained on, each with the next. Raises an error that says what is lacking."""
    years, first = years_on_record(city, selection), shared_spans(city, selection)[0][0]
    whole = [year for year, spans in years.items() if days_in(spans) >= NEARLY_A_YEAR]
    pairs = [(year, year + 1) for year in whole if year + 1 in whole and (first.year, first.month) < (year - 1, 7)]
    if not pairs:
        have = listed(f"{days_in(spans)} days of {year}" for year, spans in years.items())
        raise FitError(f"{NEEDS} Here both cover {have}, and the crime begins on {first}.")
    return pairs


@computation("Prediction", Question.of_counts)
def forecast(
    city: City, question: Question, progress: Progress | None, test_year: int, setup: Setup, tuned: bool
) -> Forecast:
    """Untuned, it leaves out the variants too."""
    # scikit-learn takes a second to load.
    from spatialcrime.engine.learners import elastic_net, random_forest

    selection, year = resolve_year(city, question)
    years = year, test_year
    weeks = {STANDARD: [week_of(city, selection, year, setup) for year in years]}
    training, test = weeks[STANDARD]
    if year >= test_year:
        raise FitError("The test year must come after the year that is learned from.")
    if any(week.past is None or days_in(week.spans) < NEARLY_A_YEAR for week in (training, test)):
        raise FitError(
            f"{NEEDS} The years that can be learned from: {listed(year for year, _ in year_pairs(city, selection))}."
        )
    assert test.past is not None
    areas, social = np.flatnonzero(training.modeled), indices(city)
    if training.counts[areas].sum() < FEWEST_INCIDENTS:
        raise FitError(f"The areas with trips have under {FEWEST_INCIDENTS} such incidents in {year}.")
    plan = [(STANDARD, learner, form) for learner in (FOREST, NET) for form in FORMS]
    if tuned and city.transit is not None:
        other = replace(setup, routing=TRANSIT if setup.routing == BORDER else BORDER)
        weeks[REROUTED] = [week_of(city, selection, year, other) for year in years]
        plan += [(REROUTED, FOREST, form) for form, flows in FORMS.items() if PASSING in flows]
    plan += [(SOCIAL, FOREST, form) for form in FORMS if tuned and not social.empty]

    predictions, settings = {(STANDARD, HISTORICAL, BASELINE): test.past[areas]}, {}
    shown = np.full(test.counts.shape, np.nan)
    for done, key in enumerate(plan):
        variant, learner, form = key
        if progress:
            progress(done / len(plan), f"{'Tuning' if tuned else 'Training'} model {done + 1} of {len(plan)}")
        places = np.column_stack([city.centroids, social] if variant == SOCIAL else [city.centroids])
        before, after = weeks.get(variant, weeks[STANDARD])
        rates = before.counts[areas].ravel() / days_in(before.spans)
        learned = (random_forest if learner == FOREST else elastic_net)(
            _predictors(before, areas, form, places), rates, tuned
        )
        days, settings[key] = days_in(after.spans), learned.settings
        predictions[key] = days * learned.predict(_predictors(after, areas, form, places)).reshape(-1, HOURS)
        if key == (STANDARD, FOREST, FULL):
            shown[areas] = predictions[key]
    return Forecast(_scores(predictions, settings, test.counts[areas]), shown, test.spans, list(social))


def _predictors(week: Week, areas: np.ndarray, form: str, places: np.ndarray) -> np.ndarray:
    """A row per area and hour. Amounts are per day, since years differ in the days covered."""
    assert week.past is not None
    past, hour = week.past[areas], np.arange(HOURS)
    # Without this, flows would get the credit for knowing which areas and hours are busy.
    smoothed = np.outer(past.sum(axis=1), past.sum(axis=0)) / max(past.sum(), 1)
    amounts = [past, smoothed, *(week.flow(kind)[areas] for kind in FORMS[form])]
    columns = [
        *(amount / days_in(week.spans) for amount in amounts),
        hour % 24,
        hour >= 5 * 24,
        *places[areas].T[:, :, None],
    ]
    return np.column_stack([np.broadcast_to(column, past.shape).ravel() for column in columns])


def _scores(predictions: dict[tuple[str, str, str], np.ndarray], settings: dict, counts: np.ndarray) -> pd.DataFrame:
    errors = {key: ((predicted - counts) ** 2).mean(axis=1) for key, predicted in predictions.items()}
    rows = {}
    for (variant, learner, form), own in errors.items():
        key = variant, learner, form
        rows[key] = row = {
            "mse": own.mean(),
            "mae": np.abs(predictions[key] - counts).mean(),
            "r2": 1 - own.mean() / counts.var() if counts.any() else np.nan,
            "over_historical": 1 - own.mean() / errors[STANDARD, HISTORICAL, BASELINE].mean(),
            "settings": settings.get(key, ""),
        }
        rivals = {"no_mobility": BASELINE} if FORMS[form] else {}
        rivals |= {"no_pass_through": SIMPLER[form]} if PASSING in FORMS[form] else {}
        for name, simpler in rivals.items():
            rival = errors.get((variant, learner, simpler), errors[STANDARD, learner, simpler])
            row[f"over_{name}"] = 1 - own.mean() / rival.mean()
            row[f"p_{name}"] = (
                1.0 if np.allclose(own, rival, rtol=1e-9, atol=0) else scipy.stats.wilcoxon(own, rival).pvalue
            )
            row[f"better_{name}"] = np.mean(own < rival)
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["variant", "learner", "form"]))


def indices(city: City) -> pd.DataFrame:
    """The three indices of social disorganization theory, from whichever measures the city has.

    Each is an average of standard scores. A gap takes the city's average.
    """
    found = {}
    for index, signs in _SIGNS.items():
        parts = [sign * city.values[name] for role, sign in signs.items() if (name := city.measure_for(role))]
        parts = parts or ([mix] if index == "heterogeneity" and (mix := _mix(city)) is not None else [])
        if parts:
            found[index] = pd.concat([(part - part.mean()) / part.std() for part in parts], axis=1).mean(axis=1)
    return pd.DataFrame(found, city.areas.index).fillna(0)


def _mix(city: City) -> pd.Series | None:
    """The chance that two residents differ, from a table's own columns for the groups."""
    named = ([n for n in city.measures if re.fullmatch(rf"(pct_?)?({g})\d*_?(p|pct)?", n.lower())] for g in _GROUPS)
    groups = city.values[[names[0] for names in named if names]]
    return 1 - (groups.div(groups.sum(axis=1), axis=0) ** 2).sum(axis=1, min_count=1) if groups.shape[1] > 2 else None
