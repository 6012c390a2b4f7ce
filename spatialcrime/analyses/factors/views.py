"""Views of a fit's factors, city-wide and local, and of the incidents behind it."""

from collections.abc import Sequence
from dataclasses import replace

import plotly.graph_objects as go

from spatialcrime.analyses.factors.heat import heat_state, place_layers
from spatialcrime.analyses.factors.local_models import plan_factors
from spatialcrime.analyses.factors.wording import ByBound, headline, local_areas, local_finding, local_summary, meanings
from spatialcrime.errors import InputError
from spatialcrime.memo import remembered
from spatialcrime.question.question import Question
from spatialcrime.results.result import Result
from spatialcrime.runner import Runner, answered
from spatialcrime.views import charts, estimates, layers, sentences
from spatialcrime.views.estimates import chosen_factors, rate_ratios
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table

ABOUT_RATIOS = (
    "A rate ratio compares areas that are one step apart on a factor and alike on the others: 0.80 means 20% less "
    "crime. A step is one standard deviation across the city’s areas."
)

ABOUT_LOCAL = (
    "Local rate ratios come from a model in which each factor’s link with crime may change from place to place."
)

ABOUT_HEAT = (
    "The heat map smooths the incidents’ own locations. It shows volume, and does not allow for how busy a place is."
)


def city_wide(run: Runner, question: Question, with_local: bool = False) -> Content:
    result, (svc, by_bound) = run.fit(question).result, varying_fits(run, question) if with_local else (None, {})
    return Content(
        headline=headline(result, chosen_factors(result), svc, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.warnings(result),
        findings=meanings(chosen_factors(result), svc, by_bound),
        charts=lambda: [_forest_plot(result)] if result.measures else [],
        tables={
            "ratios": Table("Rate ratios", estimates.side_by_side({estimates.WITH_INTERVAL: rate_ratios(result)})),
            "spillovers": Table("Spillover effects", estimates.spillovers(result)),
            "coefficients": Table("Coefficients", rate_ratios(result), printed=False),
        },
        footnotes=[sentences.about_ratios(result), *sentences.fit_footnotes(result)],
        methods=[ABOUT_RATIOS],
    )


def local(run: Runner, question: Question, factor: str, model: str) -> Content:
    """`model` is a key of `FactorPlan.by_model`."""
    result, (svc, by_bound) = run.fit(plan_factors(question).by_model[model]).result, varying_fits(run, question)
    if factor not in result.measures:
        raise InputError(f'"{factor}" is no longer among the factors. Pin the view again from its page.')
    titles = f"{result.measures[factor].label}: rate ratio by area", "Where the link is clear"
    return Content(
        headline=local_finding(result, svc, factor, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.data_warnings(result),
        maps=lambda: dict(zip(titles, map(paint_state, layers.local_layers(result, factor)), strict=True)),
        tables={
            "summary": Table("Local summary", local_summary(result), printed=False),
            "areas": Table("Local coefficients", local_areas(result), printed=False, by_area=True),
        },
        footnotes=result.notes,
        methods=[ABOUT_RATIOS, ABOUT_LOCAL],
    )


def varying_fits(run: Runner, question: Question) -> tuple[Result | None, ByBound]:
    """The varying-coefficients model under the question's prior and under the others, as far as fitted."""
    plan = plan_factors(question)
    results = {asked: own.result for asked, own in answered(run.fits([plan.varying, *plan.by_bound.values()])).items()}
    by_bound = {bound: results[asked] for bound, asked in plan.by_bound.items() if asked in results}
    return results.get(plan.varying), by_bound


def heat_map(run: Runner, question: Question, places: Sequence[str] = ()) -> Content:
    answer = run.fit(question)
    state, note = heat_state(answer.data, tuple(key for key in places if key in place_layers(run.city)))
    return Content(
        headline=f"{sentences.crime_name(answer.result)}: where the incidents are densest.",
        provenance=sentences.scope(answer.result),
        source=sentences.full_provenance(answer.result, of_one_model=False),
        # Its own note has all the sensitive records that it lacks.
        warnings=sentences.data_warnings(replace(answer.result, left_out=0)),
        maps=lambda: {"": state},
        footnotes=[note],
        methods=[ABOUT_HEAT],
    )


@remembered
def _forest_plot(result: Result) -> go.Figure:
    return charts.forest_plot(chosen_factors(result))
