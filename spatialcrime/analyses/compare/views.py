"""The ranking of models, and their maps side by side."""

from collections.abc import Mapping, Sequence

from spatialcrime.analyses.compare import standings
from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.analyses.compare.standings import Standings
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.runner import Runner
from spatialcrime.views import charts, layers, sentences
from spatialcrime.views.maps import paint_state
from spatialcrime.views.sentences import ABOUT_SCORE
from spatialcrime.views.view import Content, Table


def every_model(run: Runner, question: Question) -> Content:
    return ranking_of(standings.compare_models(run, plan_comparison(run.city, question)))


def ranking_of(found: Standings) -> Content:
    baseline = found.baseline.result
    return Content(
        headline=found.headline(),
        provenance=sentences.scope(baseline),
        source=sentences.full_provenance(baseline, of_one_model=False),
        warnings=sentences.data_warnings(baseline),
        findings=[found.clustering()],
        charts=lambda: [charts.standings(found.leaders())],
        captions=[standings.ABOUT_TIES],
        tables={
            "ranked": Table("Every model", found.shown(True), standings.DECIMALS, printed=False),
            "linear": Table("Linear models", found.shown(False), standings.DECIMALS, printed=False),
        },
        footnotes=found.failures,
        methods=[ABOUT_SCORE],
    )


def side_by_side(run: Runner, question: Question, chosen: Sequence[Mapping[str, Sequence[str]]]) -> Content:
    """`chosen` has the parameters of each map's question."""
    questions = [Question.from_parameters(parameters) for parameters in chosen]
    answers = [run.fit(asked) for asked in questions]
    first, anchor = answers[0].result, answers[0].flagged()
    return Content(
        headline=f"{sentences.crime_name(first)}: what each model estimates, on one color scale.",
        provenance=sentences.scope(first),
        source=sentences.full_provenance(first, of_one_model=False),
        warnings=sentences.data_warnings(first),
        maps=lambda: {
            f"{number + 1}. {standings.label(asked)}": paint_state(
                layers.build_layer("fitted", answer.result, answer.flagged(), anchor, USUAL_BAR)
            )
            for number, (asked, answer) in enumerate(zip(questions, answers, strict=True))
        },
    )
