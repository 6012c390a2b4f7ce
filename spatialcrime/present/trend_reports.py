"""The questions about time for a notebook or the command line."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.recent import Comparison, Recent
from spatialcrime.analyses.screen import FALSE_ALARM_CHANCE
from spatialcrime.inference.convergence import verdict
from spatialcrime.present import recent_report, screen_report, sentences, spots_report, tables
from spatialcrime.present.backtest_report import BacktestReport
from spatialcrime.present.reports import Report, written
from spatialcrime.present.result import Scope
from spatialcrime.present.screen_report import ScreenReport
from spatialcrime.present.spots import COLD, HOT, Spots

MOST_LISTED = 20


def of_spots(spots: Spots, against: str) -> Report:
    areas = spots.flagged(against)
    table = areas.assign(spot=areas["flag"].map({HOT: "hot", COLD: "cold"})).rename(columns={"flag": "class"})
    rates, unit = spots_report.group_rates(spots, areas)
    notes = [*spots_report.warnings(spots), *spots_report.unwatched(areas), *spots_report.footnotes(spots)]
    details: dict[str, Any] = _about(spots, notes) | {
        "by": spots.periods.by,
        "periods": spots.periods.labels,
        "against": against,
        "growth_per": spots.step,
        **dict(
            zip(("city_growth", "city_growth_lower", "city_growth_upper"), spots.city_growth().tolist(), strict=True)
        ),
        "expected_false_flags": spots_report.false_flags(areas),
        "rates": {"unit": unit, **tables.to_plain(rates, "columns")},
        "hyperparameters": {name: tables.to_plain(found) for name, found in spots.hyperparameters.items()},
        "areas": tables.to_plain(table.set_index("id")),
    }
    listed = spots_report.watch_list(spots, areas).head(MOST_LISTED)
    headline = spots_report.headline(spots, areas, against)
    paragraphs = [
        [headline, details["provenance"], *notes],
        [spots_report.city_trend(spots), f"Expected false flags: {details['expected_false_flags']:.1f}."],
        [written(listed, 2) if len(listed) else spots_report.NONE_TO_WATCH],
        [verdict(diagnostics) for diagnostics in spots.diagnostics],
    ]
    return Report(headline, table, details, tables.paragraphs(paragraphs))


def of_recent(changes: Recent) -> Report:
    lead, table = next(iter(recent_report.comparable(changes).values())), recent_report.all_areas(changes)
    details: dict[str, Any] = {
        "provenance": recent_report.source(changes),
        "simulated": changes.simulated,
        "today": str(changes.today),
        "notes": [*recent_report.warnings(changes, lead), *recent_report.footnotes(changes, lead)],
        "comparisons": [_change(changes, change) for change in changes.comparisons],
    }
    flagged, headline = table[table["Beyond chance"] != ""], recent_report.finding(changes, lead)
    paragraphs = [
        [headline, recent_report.source(changes), *details["notes"]],
        [written(recent_report.city_table(changes), 0)],
        [written(flagged.groupby("Comparison", sort=False).head(MOST_LISTED), 0)] * bool(len(flagged)),
    ]
    return Report(headline, table, details, tables.paragraphs(paragraphs))


def of_backtest(report: BacktestReport) -> Report:
    details: dict[str, Any] = _about(report.scope, [*sentences.data_warnings(report.scope), *report.notes()]) | {
        "winner": report.winner,
        "tested": report.tested,
        "scores": tables.to_plain(report.table, "records"),
        "rounds": tables.to_plain(report.rounds, "records"),
        "gains": {name: {"gain": gain.gain, "se": gain.standard_error} for name, gain in report.gains.items()},
    }
    paragraphs = [
        [report.headline(), details["provenance"], *details["notes"]],
        report.findings(),
        [written(report.shown(report.table), 2)],
    ]
    return Report(report.headline(), report.table, details, tables.paragraphs(paragraphs))


def of_screen(report: ScreenReport) -> Report:
    effects: pd.DataFrame = report.found.effects.assign(clear=report.found.effects["p"] < FALSE_ALARM_CHANCE)
    details = _about(report.scope, [*sentences.data_warnings(report.scope), *report.notes()], of_screen=True)
    paragraphs = [
        [report.headline(), details["provenance"], *details["notes"]],
        [written(report.shown, 3)],
        [screen_report.ABOUT],
    ]
    details["factors"] = tables.to_plain(effects)
    return Report(report.headline(), effects, details, tables.paragraphs(paragraphs))


def _about(scope: Scope, notes: list[str], of_screen: bool = False) -> dict[str, Any]:
    return {"provenance": spots_report.source(scope, of_screen), "simulated": scope.simulated, "notes": notes}


def _change(recent: Recent, change: Comparison) -> dict[str, Any]:
    earlier = change.earlier
    return {
        "window": change.window,
        "against": change.against,
        "dates": list(map(str, change.dates)),
        "earlier_dates": list(map(str, change.earlier_dates)),
        "city": {"now": change.now.whole_city, "earlier": earlier and earlier.whole_city, "flag": change.city_flag},
        "left_out": {"now": change.now.left_out, "earlier": earlier and earlier.left_out},
        "areas": tables.to_plain(recent_report.by_place(change).set_axis(recent.areas["id"])),
    }
