"""Views of movement: the flows, what they explain, and what they predict."""

from dataclasses import replace
from typing import Any

from spatialcrime.analyses.mobility import flow_maps, forecast_wording, wording
from spatialcrime.analyses.mobility.explanation import explanation_task
from spatialcrime.analyses.mobility.flows import PASSING
from spatialcrime.analyses.mobility.forecast import forecast_task
from spatialcrime.analyses.mobility.weekly import Movement, Setup, movement_task
from spatialcrime.question.question import Question
from spatialcrime.runner import Work
from spatialcrime.views.view import Content, Table


def flows(
    work: Work,
    question: Question,
    flow: str = PASSING,
    hour: str = flow_maps.WHOLE_WEEK,
    network: str = flow_maps.NO_NETWORK,
    area_id: str | None = None,
    **setup: Any,
) -> Content:
    movement, area = work.need(movement_task(question, Setup(**setup))), work.area(area_id)
    return replace(
        _about(movement, flow_maps.busiest(movement, flow, hour)),
        maps={"": flow_maps.flow_map(movement, flow, hour, network, area)},
        charts=flow_maps.weekly_profiles(movement, area),
        tables=[
            Table("Flows by area", flow_maps.area_totals(movement), flow_maps.DECIMALS, printed=False, by_area=True)
        ],
        methods=[flow_maps.DEFINITIONS.replace("**", "")],
    )


def explanation(work: Work, question: Question, **setup: Any) -> Content:
    movement = work.need(movement_task(question, Setup(**setup)))
    found = work.need(explanation_task(question, movement.setup))
    return replace(
        _about(movement, wording.headline(movement, found)),
        findings=wording.findings(found),
        charts=wording.charts(found),
        tables=[
            Table(name, table, wording.DECIMALS, printed=False) for name, table in wording.all_tables(found).items()
        ],
        methods=[wording.ABOUT],
    )


def prediction(
    work: Work, question: Question, test_year: int, day: str, shift: str, tuned: bool = True, **setup: Any
) -> Content:
    movement = work.need(movement_task(question, Setup(**setup)))
    found = work.need(forecast_task(question, test_year, movement.setup, tuned))
    ranked, robustness = (
        forecast_wording.shift_table(found, movement.areas, day, shift),
        forecast_wording.robustness_table(found, movement.setup),
    )
    about = _about(movement, forecast_wording.verdict(found))
    return replace(
        about,
        source=f"{about.source} · tested on {test_year}",
        warnings=[*about.warnings, *["These learners are not tuned yet."] * (not tuned)],
        maps={"": forecast_wording.shift_map(found, day, shift)},
        tables=[
            Table("Most predicted", ranked.drop(columns="ID").head(forecast_wording.MOST_PRINTED), {"Predicted": 1}),
            Table("Predicted by area", ranked, printed=False, by_area=True),
            Table("Prediction", forecast_wording.score_table(found), forecast_wording.DECIMALS, printed=False),
            Table("Robustness", robustness, dict.fromkeys(robustness, forecast_wording.DECIMALS["MSE"]), printed=False),
            Table("Tuning", forecast_wording.settings_table(found), printed=False),
        ],
        methods=[forecast_wording.ABOUT],
    )


def _about(movement: Movement, headline: str) -> Content:
    return Content(
        headline=headline,
        provenance=wording.provenance(movement),
        source=wording.source(movement),
        warnings=wording.warnings(movement),
        footnotes=wording.footnotes(movement),
    )
