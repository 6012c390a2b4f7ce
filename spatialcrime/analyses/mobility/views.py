"""Views of movement: the flows, what they explain, and what they predict."""

from dataclasses import replace
from typing import Any

from spatialcrime.analyses.mobility import flow_maps, forecast_wording, wording
from spatialcrime.analyses.mobility.explanation import explain
from spatialcrime.analyses.mobility.flows import PASSING
from spatialcrime.analyses.mobility.learning import forecast
from spatialcrime.analyses.mobility.weekly import Movement, Setup, route_year
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.views.view import Content, Table

UNTUNED = "These learners are not tuned yet."
USUAL_DAY, USUAL_SHIFT = "Friday", list(forecast_wording.SHIFTS)[1]


def flow_map(
    run: Runner,
    question: Question,
    flow: str = PASSING,
    hour: str = flow_maps.WHOLE_WEEK,
    network: str = flow_maps.NO_NETWORK,
    area_id: str | None = None,
    **setup: Any,
) -> Content:
    movement, area = run.need(route_year(question, Setup(**setup))), run.city.row_of(area_id)
    totals = flow_maps.area_totals(movement)
    about = _about(movement, flow_maps.busiest(movement, flow, hour))
    return replace(
        about,
        source=about.source if hour == flow_maps.WHOLE_WEEK else f"{about.source} · mapped for {hour}",
        maps=lambda: {"": flow_maps.flow_map(movement, flow, hour, network, area)},
        charts=lambda: flow_maps.weekly_profiles(movement, area),
        tables={"areas": Table("Flows by area, whole week", totals, flow_maps.DECIMALS, printed=False, by_area=True)},
        methods=[flow_maps.DEFINITIONS.replace("**", "")],
    )


def explained(run: Runner, question: Question, **setup: Any) -> Content:
    movement = run.need(route_year(question, Setup(**setup)))
    found = run.need(explain(question, movement.setup))
    return replace(
        _about(movement, wording.headline(movement, found)),
        findings=wording.findings(found),
        charts=lambda: wording.charts(found),
        tables={
            name: Table(name, table, wording.DECIMALS, printed=False)
            for name, table in wording.all_tables(found).items()
        },
        methods=[wording.ABOUT],
    )


def prediction(
    run: Runner,
    question: Question,
    test_year: int,
    day: str = USUAL_DAY,
    shift: str = USUAL_SHIFT,
    tuned: bool = True,
    **setup: Any,
) -> Content:
    movement = run.need(route_year(question, Setup(**setup)))
    found = run.need(forecast(question, test_year, movement.setup, tuned))
    ranked, robustness = (
        forecast_wording.shift_table(found, movement.areas, day, shift),
        forecast_wording.robustness_table(found, movement.setup),
    )
    most, decimals = ranked.drop(columns="ID").head(forecast_wording.MOST_PRINTED), forecast_wording.DECIMALS
    about, when = _about(movement, forecast_wording.verdict(found)), f"{test_year}: {day}, {shift}"
    return replace(
        about,
        provenance=f"{about.provenance} · predicted for {when}",
        source=f"{about.source} · predicted for {when}",
        warnings=[*about.warnings, *([] if tuned else [UNTUNED])],
        maps=lambda: {"": forecast_wording.shift_map(found, day, shift)},
        tables={
            "most": Table("Most predicted", most, {"Predicted": 1}),
            "areas": Table("Predicted by area", ranked, printed=False, by_area=True),
            "scores": Table("Prediction", forecast_wording.score_table(found), decimals, printed=False),
            "robustness": Table("Robustness", robustness, dict.fromkeys(robustness, decimals["MSE"]), printed=False),
            "tuning": Table("Tuning", forecast_wording.settings_table(found), printed=False),
        },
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
