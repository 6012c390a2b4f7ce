"""Views over time: hot and cold spots, recent change, the back-test and the screen."""

from spatialcrime.analyses.question import Question
from spatialcrime.briefing import methods
from spatialcrime.briefing.view import Content, Table
from spatialcrime.briefing.work import Work
from spatialcrime.present import (
    backtest_report,
    charts,
    recent_report,
    screen_report,
    sentences,
    spots_report,
    trend_charts,
)
from spatialcrime.present.maps import paint_state
from spatialcrime.present.spots import CITY
from spatialcrime.present.tables import TOP_AREAS
from spatialcrime.present.trends import backtest_task, recent_task, screen_task, spots_task


def spots(work: Work, question: Question, against: str = CITY, area_id: str | None = None) -> Content:
    found, area = work.need(spots_task(question)), work.area(area_id)
    areas = found.flagged(against)
    layer, marks = spots_report.class_layer(found, areas), spots_report.spot_overlays(found, areas)
    picked = [] if area is None else [areas.loc[area]]
    top = spots_report.top_spots(found, areas)
    return Content(
        headline=spots_report.headline(found, areas, against),
        provenance=spots_report.provenance(found),
        source=spots_report.source(found),
        warnings=spots_report.warnings(found),
        findings=[f"{row['label']}: {spots_report.of_area(found, row, against)[1]}" for row in picked],
        tiles=spots_report.figures(found, areas),
        maps={"": paint_state(layer, marks, selected=area)},
        tables=[
            Table(f"Top {TOP_AREAS} areas to watch", top, {"Relative risk": 1}),
            Table("Spots by area", spots_report.ranked(found, areas), printed=False, by_area=True),
        ],
        footnotes=[*spots_report.unwatched(areas), *spots_report.footnotes(found)],
        methods=[methods.SPOTS],
    )


def trend(work: Work, question: Question, against: str = CITY, period: str | None = None) -> Content:
    found = work.need(spots_task(question))
    areas, period = found.flagged(against), period if period in found.periods.labels else None
    rates, unit = spots_report.group_rates(found, areas)
    return Content(
        headline=f"{sentences.crime_name(found)}. {spots_report.city_trend(found)}",
        provenance=spots_report.provenance(found),
        source=spots_report.source(found),
        warnings=spots_report.warnings(found),
        maps={
            f"Relative risk, {period or 'all periods'}": paint_state(*spots_report.risk_map(found, areas, period)),
            "Growth": paint_state(*spots_report.growth_map(found, areas, against)),
        },
        charts=[trend_charts.group_trends(found, rates, unit)],
        tables=[Table(unit, rates.reset_index(names="Period"), printed=False)],
        footnotes=spots_report.footnotes(found),
        methods=[methods.SPOTS],
    )


def change(work: Work, question: Question, comparison: str = "") -> Content:
    changes = work.need(recent_task(question))
    known = recent_report.comparable(changes)
    chosen = known.get(comparison) or next(iter(known.values()))
    by_area = recent_report.area_table(changes, chosen)
    return Content(
        headline=f"{sentences.crime_words(changes.crimes)}. {recent_report.finding(changes, chosen)}",
        provenance=recent_report.provenance(changes, chosen),
        source=recent_report.source(changes),
        warnings=recent_report.warnings(changes, chosen),
        maps={"": paint_state(recent_report.layer(chosen), recent_report.overlays(chosen))} if len(by_area) else {},
        tables=[
            Table("Largest changes", recent_report.largest(by_area)),
            Table("The city", recent_report.city_table(changes)),
            Table("Change by area", by_area, printed=False, by_area=True),
        ],
        footnotes=recent_report.footnotes(changes, chosen),
        methods=[recent_report.ABOUT],
    )


def backtest(work: Work, question: Question) -> Content:
    report = work.need(backtest_task(question))
    table = report.shown(report.table)
    return Content(
        headline=report.headline(),
        provenance=spots_report.provenance(report.scope),
        source=spots_report.source(report.scope),
        warnings=sentences.data_warnings(report.scope),
        findings=report.findings(),
        charts=[trend_charts.hit_rates(table)],
        tables=[Table("Back-test", table, backtest_report.DECIMALS)],
        footnotes=[f"{name.removesuffix(', %')}: {tip}" for name, tip in backtest_report.TIPS.items()] + report.notes(),
    )


def screen(work: Work, question: Question) -> Content:
    report = work.need(screen_task(question))
    return Content(
        headline=report.headline(),
        provenance=spots_report.provenance(report.scope),
        source=spots_report.source(report.scope, of_screen=True),
        warnings=sentences.data_warnings(report.scope),
        charts=[charts.forest_plot(report.table.head(screen_report.MOST_PLOTTED), 24)],
        tables=[Table("Every measure", report.shown, {"Corrected p": 3}, printed=False)],
        footnotes=report.notes(),
        methods=[screen_report.ABOUT],
    )
