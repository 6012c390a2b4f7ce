"""Results in plain words. All of it is plain text; whoever shows it escapes it."""

import math
from datetime import date

import pandas as pd

from spatialcrime import __version__
from spatialcrime.city.city import Measure
from spatialcrime.city.neighbors import LEARNED, ONLY, Neighbors
from spatialcrime.engine.diagnostics import Agreement, ScoreGain
from spatialcrime.engine.fit import PYMC
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.models.catalog import GLM, MODELS
from spatialcrime.engine.models.model import FAMILIES
from spatialcrime.engine.models.over_time import GROWTH_MODELS
from spatialcrime.privacy.counts import BAND_WIDTH, FEWEST_MONTHS
from spatialcrime.question.exposure import FEWEST_PEOPLE
from spatialcrime.question.question import Question, Selection
from spatialcrime.results.result import (
    ABOVE,
    NO_COUNT,
    NO_EXPOSURE,
    NO_FACTOR,
    RATED,
    THIN,
    USUAL_BAR,
    Bar,
    Result,
    Scope,
)
from spatialcrime.text import amount, day, joined, percent, period, plural, signed, two_digits
from spatialcrime.views.tables import range_text

SIMULATED = "Simulated data"
# The share of incidents that may go unplaced before the map has to say so.
MUCH_UNPLACED = 0.05
FEW_FOR_LOGS = 10
FRESH_DAYS = 14
WHOLE_MONTHS = f"{FEWEST_MONTHS} or more whole months"
WHERE_THEY_COUNT = f"those count there only unfiltered and over {WHOLE_MONTHS}"
NONE_HIGH = "No area’s count is clearly high, so none is listed as highest."


ABOUT_SCORE = "The predictive score measures how well each area’s count is predicted from all the other areas."


def city_name(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def crime_name(result: Scope) -> str:
    return crime_words(result.question.selection)


def crime_words(selection: Selection) -> str:
    names = [name.capitalize() if name.isupper() else name for name in selection.crimes]
    words = joined(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} other types"
    return f"{words} ({selection.filter.words})" if selection.filter else words


def benchmark(result: Scope) -> str:
    return "the city’s rate" if result.exposure_noun else "the average area"


def headline(result: Result, areas: pd.DataFrame) -> str:
    """`areas` is `result.flagged(...)`."""
    rated, above = areas[areas["status"] == RATED], areas[areas["flag"] == ABOVE]
    if above.empty:
        return f"{crime_name(result)}: no area is clearly well above {benchmark(result)}."
    verb, they = ("is", "It has") if len(above) == 1 else ("are", "They have")
    text = f"{crime_name(result)}: {len(above):,} of {len(rated):,} areas {verb} well above {benchmark(result)}. "
    text += f"{they} {percent(share_above(areas))} of the incidents"
    if result.exposure_noun:
        text += f" and {percent(above['exposure'].sum() / areas['exposure'].sum())} of the {result.exposure_noun}"
    return text + "."


def share_above(areas: pd.DataFrame) -> float:
    """The share of the incidents that is in the areas that are well above."""
    incidents = areas["observed_estimate"]
    return incidents[areas["flag"] == ABOVE].sum() / incidents.sum()


def neighbor_words(neighbors: Neighbors) -> str:
    if neighbors.cutoff is None:
        return "sphere-of-influence neighbors" if neighbors.rule == "soi" else "border neighbors"
    ties = " ".join(filter(None, [("placebo" if neighbors.placebo else ""), neighbors.segment, "commuting"]))
    ties += f" above {neighbors.cutoff}"
    if neighbors.weight == ONLY:
        return f"{ties}, without borders"
    return f"border neighbors and {ties}" + (", at a learned weight" if neighbors.weight == LEARNED else "")


def scope(result: Scope) -> str:
    parts = [city_name(result.question.city, result.simulated), period(result.spans), _total(result)]
    return " · ".join([*parts, *(["complete areas only"] if result.question.complete_cases else [])])


def model_words(model: str, family: str) -> str:
    """The distribution is named only if it is not the model's usual one."""
    return (f"{FAMILIES[family]} " if family != MODELS[model].families[0] else "") + f"{MODELS[model].name} model"


def provenance(result: Result) -> str:
    """The line under a headline. It names the model only if the analyst chose another than the usual one."""
    question = result.question
    is_usual = (question.model, question.family) == (Question.model, MODELS[Question.model].families[0])
    return " · ".join(
        [scope(result), *([model_words(question.model, question.family)] if not is_usual else []), *_settings(result)]
    )


def _settings(result: Result) -> list[str]:
    model = MODELS[result.question.model]
    return [
        *(["by PyMC"] if result.engine == PYMC else []),
        *([neighbor_words(result.neighbors)] if model.uses_neighbors else []),
        *([window(result)] if "bandwidth" in result.hyperparameters.index else []),
        *(["own priors"] if result.question.priors and model.is_bayesian else []),
    ]


def window_words(window: str, today: date) -> str:
    """A window named by its last day, since "Last 7 days" would pass for this week."""
    return f"{window.removeprefix('Last ').removesuffix(' to date').capitalize()} to {day(today)}"


def staleness(record_ends: date) -> list[str]:
    """A sentence, if the record is out of date."""
    if (days := (date.today() - record_ends).days) <= FRESH_DAYS:
        return []
    age = f"{days // 7} weeks" if days < 70 else f"{days // 30.44:.0f} months" if days < 731 else f"{days // 365} years"
    return [f"The data are {age} old."]


def window(result: Result) -> str:
    kernel = Kernel.parse(result.question.kernel)
    shape = "Gaussian" if kernel.gaussian else "bisquare"
    return f"{shape} windows of {kernel.describe(result.hyperparameters['median']['bandwidth'])}"


def full_provenance(result: Result, of_one_model: bool = True) -> str:
    model = [f"{MODELS[result.question.model].name}, {FAMILIES[result.question.family]}", *_settings(result)]
    return source_line(result, model if of_one_model else [])


def source_line(result: Scope, model: list[str], with_factors: bool = True) -> str:
    factors = joined([measure.label for measure in result.measures.values()]) or "none"
    return with_version(
        str(result.question.selection),
        scope(result),
        *model,
        f"exposure: {result.exposure_noun or 'none'}",
        *([f"factors: {factors}"] if with_factors else []),
        *([f"priors: {' '.join(result.question.priors)}"] if result.question.priors else []),
    )


def with_version(*parts: str) -> str:
    return " · ".join([*parts, f"spatialcrime {__version__}"])


def warnings(result: Result) -> list[str]:
    """What a reader must know before trusting the map."""
    found, model = data_warnings(result), result.question.model
    if model == GLM:
        found.append("This model ignores neighbors, and its map shows only what the factors predict.")
    if result.question.family == "poisson" and MODELS[model].families[0] != "poisson":
        found.append("As Poisson, this model’s intervals are usually far too narrow.")
    if result.question.family == "normal":
        found.append("This model treats log rates as exact, and its map shows what factors and neighbors predict.")
        if result.counts.median() < FEW_FOR_LOGS:
            found[-1] += " With counts this low, a count model such as Leroux is more reliable."
    return [*found, *result.notes]


def data_warnings(result: Scope) -> list[str]:
    found = []
    if (share := result.unplaced / (result.unplaced + result.total)) >= MUCH_UNPLACED:
        found.append(
            f"The map lacks {share:.0%} of these incidents: {result.unplaced:,} have no location inside the city."
        )
    if result.left_out >= MUCH_UNPLACED * result.total:
        found += sensitive_left_out(result.left_out)
    if _leaves_out_much(result):
        found += _left_out(result)
    if result.period_shortened:
        whose = "these crime types all cover" if len(result.question.crimes) > 1 else "the record covers in full"
        whose += ", in whole months," if result.areas["masked"].any() else ""
        found.append(f"Only the dates that {whose} are counted: {period(result.spans)}.")
    return [*found, *result.cautions]


def fit_footnotes(result: Scope) -> list[str]:
    """What the fit lacks, other than what `data_warnings` says."""
    notes = [] if _leaves_out_much(result) else _left_out(result)
    if result.left_out < MUCH_UNPLACED * result.total:
        notes += sensitive_left_out(result.left_out)
    return [*notes, *result.measure_notes]


def sensitive_left_out(count: int) -> list[str]:
    """A sentence, if there are any."""
    text = f"Small areas leave out {plural(count, 'sensitive record')}, as {WHERE_THEY_COUNT}."
    return [text] if count else []


def ranges(count: int, place: str = "area") -> list[str]:
    """A sentence, if there are any."""
    text = f"Sensitive records are counted in bands of {BAND_WIDTH}, so the count is a range in {plural(count, place)}."
    return [text] if count else []


def map_footnotes(result: Scope) -> list[str]:
    """The fit's footnotes, and what a map of its areas lacks."""
    areas, notes = result.areas, fit_footnotes(result)
    if len(thin := areas[areas["status"] == THIN]):
        lack = f"under {FEWEST_PEOPLE} {result.exposure_noun}"
        notes.append(f"No risk, flag or rank is given for {_areas_and_incidents(result, thin, lack)}.")
    if unknown := int((areas["status"] == NO_COUNT).sum()):
        notes.append(f"The count is unknown in {plural(unknown, 'area')}.")
    if 0 < result.unplaced < MUCH_UNPLACED * (result.unplaced + result.total):
        notes.append(f"{plural(result.unplaced, 'more incident')} could not be placed.")
    return notes + ranges(int(areas["masked"].sum()))


def footnotes(result: Result, areas: pd.DataFrame, bar: Bar = USUAL_BAR) -> list[str]:
    """`areas` is `result.flagged(bar)`."""
    unconfirmed = "No flag is given to {} that the model rates as high and the counts do not."
    counted = {
        unconfirmed: is_unconfirmed(areas, bar).sum(),
        "A missing factor is filled in from neighbors in {}.": areas["filled_in"].sum(),
        "There is no neighbor for {}.": result.graph.islands.sum(),
    }
    notes = [text.format(plural(int(count), "area")) for text, count in counted.items() if count]
    return [*map_footnotes(result), *notes]


def is_unconfirmed(areas: pd.DataFrame | pd.Series, bar: Bar) -> pd.Series:
    return (areas["chance_above"] > bar.certainty) & (areas["flag"] != ABOVE)


def lack_of(result: Scope, status: str) -> str:
    """Completes "an area with ..."."""
    noun = result.exposure_noun or "data"
    return {NO_EXPOSURE: f"no {noun}", THIN: f"too few {noun}", NO_COUNT: "no known count"}.get(status, status)


def _left_out(result: Scope) -> list[str]:
    by_status = {status: result.areas[result.areas["status"] == status] for status in (NO_EXPOSURE, NO_FACTOR)}
    return [
        f"The model leaves out {_areas_and_incidents(result, areas, lack_of(result, status))}."
        for status, areas in by_status.items()
        if len(areas)
    ]


def _leaves_out_much(result: Scope) -> bool:
    left_out = result.areas["status"].isin([NO_EXPOSURE, NO_FACTOR])
    return result.areas["observed_lower"][left_out].sum() >= MUCH_UNPLACED * result.total


def _areas_and_incidents(result: Scope, areas: pd.DataFrame, lack: str) -> str:
    lower, upper = areas[["observed_lower", "observed_upper"]].sum()
    share = range_text(lower, upper) if upper else "none"
    return f"{plural(len(areas), 'area')} with {lack}, holding {share} of the {_total(result)}"


def _total(result: Scope) -> str:
    return plural(result.total, "incident")


def step(measure: Measure, size: float) -> str:
    """One standard deviation, in the measure's own terms."""
    if measure.skewed:
        return f"about {math.exp(size):.1f} times as many"
    number = f"{two_digits(size):,.10g}"
    return {"$": f"${number} higher", "%": f"{number} points higher"}.get(measure.unit, f"{number} higher")


def association(factor: str, where: str, ratio: float, lower: float, upper: float) -> str:
    """`where` completes "Where ..., crime is"."""
    if lower <= 1 <= upper:
        return f"{factor}: no clear link. Where {where}, crime could be {_change(lower)} to {_change(upper)}."
    nearer, further = sorted((abs(lower - 1), abs(upper - 1)))
    return f"{factor}: where {where}, crime is {_change(ratio)} (likely {percent(nearer)} to {percent(further)})."


def about_ratios(result: Result) -> str:
    text = "These are associations, not causes, each with the other factors held equal."
    if result.effects is not None:
        return f"{text} They are the effects within an area itself, without spillover."
    return text + (
        " They are city-wide; the Risk factors page maps the local ones." if result.local is not None else ""
    )


def score(gain: ScoreGain) -> str:
    return f"{signed(gain.gain)} ± {gain.standard_error:,.0f}"


def score_verdict(score: ScoreGain) -> str:
    if not score.is_clear:
        return "no clear difference"
    return "predicts better" if score.gain > 0 else "predicts worse"


def agreement_verdict(agreement: Agreement) -> str:
    opening = "The two engines agree" if agreement.is_close else "The engines differ, so rely on PyMC for this question"
    return (
        f"{opening}: coefficients are within {agreement.slopes:.2f} of a standard deviation, fitted values within "
        f"{agreement.fitted:.2f}, and DIC within {amount(agreement.dic)}."
    )


def _change(ratio: float) -> str:
    return f"{percent(abs(ratio - 1))} {'higher' if ratio >= 1 else 'lower'}"


def panel_provenance(result: Scope) -> str:
    parts = [scope(result), f"by {result.question.by}", neighbor_words(result.neighbors)]
    return " · ".join([*parts, *(["own priors"] if result.question.priors else [])])


def panel_source(result: Scope, of_screen: bool = False) -> str:
    question = result.question
    model = [
        f"{MODELS[question.model].name} by {question.by}, {FAMILIES[question.family]}",
        neighbor_words(result.neighbors),
        *([] if of_screen else [f"trends follow neighbors: {GROWTH_MODELS[question.growth].lower()}"]),
    ]
    return source_line(result, model, with_factors=not of_screen)
