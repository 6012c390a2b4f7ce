"""Views of a fit's factors, city-wide and local, and of the incidents behind it."""

from collections.abc import Sequence
from dataclasses import replace

from spatialcrime.analyses.factors.heat import heat_state, place_layers
from spatialcrime.analyses.factors.local_models import plan_factors
from spatialcrime.analyses.factors.wording import ByBound, headline, local_areas, local_finding, local_summary, meanings
from spatialcrime.errors import InputError
from spatialcrime.question.question import Question
from spatialcrime.results.result import Result
from spatialcrime.runner import Work, answered
from spatialcrime.views import estimates, layers, methods, sentences
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table


def factors(work: Work, question: Question, with_local: bool = False) -> Content:
    answer = work.need(question)
    result, (svc, by_bound) = answer.result, _varying(work, question) if with_local else (None, {})
    return Content(
        headline=headline(result, answer.factors, svc, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.warnings(result),
        findings=meanings(answer.factors, svc, by_bound),
        charts=[answer.forest_plot] if result.measures else [],
        tables=[
            Table("Rate ratios", estimates.side_by_side({estimates.WITH_INTERVAL: answer.ratios})),
            Table("Spillover effects", estimates.spillovers(result)),
            Table("Coefficients", answer.ratios, printed=False),
        ],
        footnotes=[sentences.about_ratios(result), *sentences.fit_footnotes(result)],
        methods=[methods.FACTORS],
    )


def local(work: Work, question: Question, factor: str, model: str) -> Content:
    """`model` is "svc" or "gwpr"."""
    result, (svc, by_bound) = work.need(getattr(plan_factors(question), model)).result, _varying(work, question)
    if factor not in result.measures:
        raise InputError(f'"{factor}" is no longer among the factors. Pin the view again from its page.')
    ratios, clarity = map(paint_state, layers.local_layers(result, factor))
    return Content(
        headline=local_finding(result, svc, factor, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.data_warnings(result),
        maps={f"{result.measures[factor].label}: rate ratio by area": ratios, "Where the link is clear": clarity},
        tables=[
            Table("Local summary", local_summary(result), printed=False),
            Table("Local coefficients", local_areas(result), printed=False, by_area=True),
        ],
        footnotes=result.notes,
        methods=[methods.FACTORS, methods.LOCAL],
    )


def _varying(work: Work, question: Question) -> tuple[Result | None, ByBound]:
    """The varying-coefficients model under the question's prior and under the others, as far as fitted."""
    plan = plan_factors(question)
    wanted = [plan.svc, *plan.by_bound.values()]
    results = {asked: answer.result for asked, answer in answered(work.gather(wanted), wanted).items()}
    return results.get(plan.svc), {bound: results[asked] for bound, asked in plan.by_bound.items() if asked in results}


def heat(work: Work, question: Question, places: Sequence[str] = ()) -> Content:
    answer = work.need(question)
    state, note = heat_state(answer.data, tuple(key for key in places if key in place_layers(work.city)))
    return Content(
        headline=f"{sentences.crime_name(answer.result)}: where the incidents are densest.",
        provenance=sentences.scope(answer.result),
        source=sentences.full_provenance(answer.result, of_one_model=False),
        # Its own note has all the sensitive records that it lacks.
        warnings=sentences.data_warnings(replace(answer.result, left_out=0)),
        maps={"": state},
        footnotes=[note],
        methods=[methods.HEAT],
    )
