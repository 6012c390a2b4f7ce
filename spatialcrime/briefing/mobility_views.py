"""Views of movement: the flows, what they explain, and what they predict."""

from dataclasses import replace
from typing import Any

from spatialcrime.analyses.flows import PASSING
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.weekly import Setup
from spatialcrime.briefing.view import Content, Table
from spatialcrime.briefing.work import Work
from spatialcrime.present import flow_views, forecast_report, mobility_report
from spatialcrime.present.mobility import Movement, explanation_task, forecast_task, movement_task


def flows(
    work: Work,
    question: Question,
    flow: str = PASSING,
    hour: str = flow_views.WHOLE_WEEK,
    network: str = flow_views.NO_NETWORK,
    area_id: str | None = None,
    **setup: Any,
) -> Content:
    movement, area = work.need(movement_task(question, Setup(**setup))), work.area(area_id)
    return replace(
        _about(movement, flow_views.busiest(movement, flow, hour)),
        maps={"": flow_views.flow_map(movement, flow, hour, network, area)},
        charts=flow_views.weekly_profiles(movement, area),
        tables=[
            Table("Flows by area", flow_views.area_totals(movement), flow_views.DECIMALS, printed=False, by_area=True)
        ],
        methods=[flow_views.DEFINITIONS.replace("**", "")],
    )


def explanation(work: Work, question: Question, **setup: Any) -> Content:
    movement = work.need(movement_task(question, Setup(**setup)))
    found = work.need(explanation_task(question, movement.setup))
    return replace(
        _about(movement, mobility_report.headline(movement, found)),
        findings=mobility_report.findings(found),
        charts=mobility_report.charts(found),
        tables=[
            Table(name, table, mobility_report.DECIMALS, printed=False)
            for name, table in mobility_report.all_tables(found).items()
        ],
        methods=[mobility_report.ABOUT],
    )


def prediction(
    work: Work, question: Question, test_year: int, day: str, shift: str, tuned: bool = True, **setup: Any
) -> Content:
    movement = work.need(movement_task(question, Setup(**setup)))
    found = work.need(forecast_task(question, test_year, movement.setup, tuned))
    ranked, robustness = (
        forecast_report.shift_table(found, movement.areas, day, shift),
        forecast_report.robustness_table(found, movement.setup),
    )
    about = _about(movement, forecast_report.verdict(found))
    return replace(
        about,
        source=f"{about.source} · tested on {test_year}",
        warnings=[*about.warnings, *["These learners are not tuned yet."] * (not tuned)],
        maps={"": forecast_report.shift_map(found, day, shift)},
        tables=[
            Table("Most predicted", ranked.drop(columns="ID").head(forecast_report.MOST_PRINTED), {"Predicted": 1}),
            Table("Predicted by area", ranked, printed=False, by_area=True),
            Table("Prediction", forecast_report.score_table(found), forecast_report.DECIMALS, printed=False),
            Table("Robustness", robustness, dict.fromkeys(robustness, forecast_report.DECIMALS["MSE"]), printed=False),
            Table("Tuning", forecast_report.settings_table(found), printed=False),
        ],
        methods=[forecast_report.ABOUT],
    )


def _about(movement: Movement, headline: str) -> Content:
    return Content(
        headline=headline,
        provenance=mobility_report.provenance(movement),
        source=mobility_report.source(movement),
        warnings=mobility_report.warnings(movement),
        footnotes=mobility_report.footnotes(movement),
    )
