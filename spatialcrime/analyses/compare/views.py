"""The ranking of models, and their maps side by side."""

from collections.abc import Mapping, Sequence

from spatialcrime.analyses.compare import standings
from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.analyses.compare.standings import ComparisonReport
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.runner import Work
from spatialcrime.views import charts, layers, methods, sentences
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table


def models(work: Work, question: Question) -> Content:
    plan = plan_comparison(work.city, question)
    baseline = work.need(plan.baseline)
    report = ComparisonReport(plan, work.gather(plan.questions) | {plan.baseline: baseline})
    return Content(
        headline=report.headline(),
        provenance=sentences.scope(baseline.result),
        source=sentences.full_provenance(baseline.result, of_one_model=False),
        warnings=sentences.data_warnings(baseline.result),
        findings=[standings.ABOUT_TIES, report.clustering()],
        charts=[charts.standings(report.leaders())],
        tables=[
            Table(name, report.shown(ranked), standings.DECIMALS, printed=False)
            for name, ranked in (("Every model", True), ("Linear models", False))
        ],
        footnotes=report.failures,
        methods=[methods.SCORE],
    )


def side_by_side(work: Work, question: Question, chosen: Sequence[Mapping[str, Sequence[str]]]) -> Content:
    """`chosen` has the parameters of each map's question."""
    questions = [Question.from_parameters(parameters) for parameters in chosen]
    answers = [work.need(asked) for asked in questions]
    first, anchor = answers[0].result, answers[0].flagged()
    return Content(
        headline=f"{sentences.crime_name(first)}: what each model estimates, on one color scale.",
        provenance=sentences.scope(first),
        source=sentences.full_provenance(first, of_one_model=False),
        warnings=sentences.data_warnings(first),
        maps={
            f"{number + 1}. {standings.label(asked)}": paint_state(
                layers.build_layer("fitted", answer.result, answer.flagged(), anchor, USUAL_BAR)
            )
            for number, (asked, answer) in enumerate(zip(questions, answers, strict=True))
        },
    )
