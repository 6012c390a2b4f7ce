"""Results in plain words. All of it is plain text; whoever shows it escapes it."""

import math

import pandas as pd

from spatialcrime import __version__
from spatialcrime.analyses.comparison import Agreement, ScoreGain
from spatialcrime.analyses.exposure import FEWEST_PEOPLE
from spatialcrime.cities.city import Measure
from spatialcrime.models.catalog import MODELS
from spatialcrime.models.model import FAMILIES
from spatialcrime.present.formats import amount, joined, period, plural, two_digits
from spatialcrime.present.result import ABOVE, NO_COUNT, NO_EXPOSURE, RATED, THIN, Result

SIMULATED = "Simulated data"
# The share of incidents that may go unplaced before the map has to say so.
MUCH_UNPLACED = 0.05


def city_name(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def crime_name(result: Result) -> str:
    names = [name.capitalize() if name.isupper() else name for name in result.question.crimes]
    return joined(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} other types"


def benchmark(result: Result) -> str:
    return "the city’s rate" if result.exposure_noun else "the average area"


def headline(result: Result, areas: pd.DataFrame) -> str:
    """`areas` is `result.flagged(...)`."""
    rated, above = areas[areas["status"] == RATED], areas[areas["flag"] == ABOVE]
    if above.empty:
        return f"{crime_name(result)}: no area is clearly well above {benchmark(result)}."
    incidents = areas["observed"].fillna(areas["fitted"])
    share = incidents[above.index].sum() / incidents.sum()
    verb, they = ("is", "It has") if len(above) == 1 else ("are", "They have")
    text = f"{crime_name(result)}: {len(above):,} of {len(rated):,} areas {verb} well above {benchmark(result)}. "
    text += f"{they} {_percent(share)} of the incidents"
    if result.exposure_noun:
        text += f" and {_percent(above['exposure'].sum() / areas['exposure'].sum())} of the {result.exposure_noun}"
    return text + "."


def provenance(result: Result) -> str:
    question, neighbors = result.question, result.neighbors
    rule = {
        "border": "border neighbors",
        "soi": "sphere-of-influence neighbors",
        "commuting": f"border neighbors and commuting above {neighbors.cutoff}",
    }[neighbors.rule]
    parts = [
        city_name(question.city, result.simulated),
        period(result.spans),
        ("about " if result.areas["masked"].any() else "") + plural(result.total, "incident"),
        f"{MODELS[question.model].name}, {FAMILIES[question.family]}"
        + (", by PyMC" if result.engine == "pymc" else ""),
        *([rule] if MODELS[question.model].uses_neighbors else []),
    ]
    return " · ".join(parts)


def full_provenance(result: Result) -> str:
    covariates = joined([measure.label for measure in result.measures.values()]) or "none"
    return (
        f"{joined(result.question.crimes)} · {provenance(result)} · exposure: {result.exposure_noun or 'none'} · "
        f"covariates: {covariates} · spatialcrime {__version__}"
    )


def warnings(result: Result) -> list[str]:
    """What a reader must know before trusting the map."""
    found = []
    if (share := result.unplaced / (result.unplaced + result.total)) >= MUCH_UNPLACED:
        found.append(
            f"The map lacks {share:.0%} of these incidents: {result.unplaced:,} have no location inside the city."
        )
    if result.period_shortened:
        whose = "these crime types all cover" if len(result.question.crimes) > 1 else "the record covers in full"
        found.append(f"Only the dates that {whose} are counted: {period(result.spans)}.")
    if not MODELS[result.question.model].uses_neighbors:
        found.append("This model ignores neighbors, and its map shows only what the covariates predict.")
        if result.question.family == "poisson":
            found[-1] += " As Poisson, its intervals are usually far too narrow."
    return found


def footnotes(result: Result, areas: pd.DataFrame) -> list[str]:
    noun = result.exposure_noun
    empty_above = (areas["flag"] == ABOVE) & (areas["observed"] == 0)
    status = areas["status"].value_counts()
    graph = result.graph
    hidden = "This crime is sensitive, so counts of 1 to 4 are hidden in {}; the estimates there use only that range."
    counted = {
        hidden: areas["masked"].sum(),
        "No risk, flag or rank is given for {} with under " + f"{FEWEST_PEOPLE} {noun}.": status.get(THIN, 0),
        "The model leaves out {} with no " + f"{noun or 'data'}.": status.get(NO_EXPOSURE, 0),
        "Neighbors and covariates alone put {} with no incident well above.": empty_above.sum(),
        "The count is unknown in {}.": status.get(NO_COUNT, 0),
        "A missing covariate is filled in from neighbors in {}.": areas["filled_in"].sum(),
        "There is no neighbor for {}.": graph.islands.sum(),
    }
    notes = [text.replace("{}", plural(int(count), "area"), 1) for text, count in counted.items() if count]
    if 0 < result.unplaced < MUCH_UNPLACED * (result.unplaced + result.total):
        notes.append(f"{plural(result.unplaced, 'more incident')} could not be placed.")
    return notes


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
    return f"{factor}: where {where}, crime is {_change(ratio)} (likely {_percent(nearer)} to {_percent(further)})."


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


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:,.0%}"


def _change(ratio: float) -> str:
    return f"{_percent(abs(ratio - 1))} {'higher' if ratio >= 1 else 'lower'}"
