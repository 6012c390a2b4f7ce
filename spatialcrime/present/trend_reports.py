"""The questions about time for a notebook or the command line."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.backtest.view import BacktestReport
from spatialcrime.analyses.recent.counting import Comparison, Recent
from spatialcrime.analyses.recent.view import (
    all_areas,
    by_place,
    city_table,
    comparable,
    finding,
    footnotes,
    source,
    warnings,
)
from spatialcrime.analyses.screen import view
from spatialcrime.analyses.screen.fitting import FALSE_ALARM_CHANCE
from spatialcrime.analyses.screen.view import ScreenReport
from spatialcrime.analyses.spots import wording
from spatialcrime.analyses.spots.classes import COLD, HOT, Spots
from spatialcrime.engine.pymc.convergence import verdict
from spatialcrime.present.reports import Report, written
from spatialcrime.results.result import Scope
from spatialcrime.views import sentences, tables
from spatialcrime.views.sentences import panel_source

MOST_LISTED = 20


def of_spots(spots: Spots, against: str) -> Report:
    areas = spots.flagged(against)
    table = areas.assign(spot=areas["flag"].map({HOT: "hot", COLD: "cold"})).rename(columns={"flag": "class"})
    rates, unit = wording.group_rates(spots, areas)
    notes = [*wording.warnings(spots), *wording.unwatched(areas), *wording.footnotes(spots)]
    details: dict[str, Any] = _about(spots, notes) | {
        "by": spots.periods.by,
        "periods": spots.periods.labels,
        "against": against,
        "growth_per": spots.step,
        **dict(
            zip(("city_growth", "city_growth_lower", "city_growth_upper"), spots.city_growth().tolist(), strict=True)
        ),
        "expected_false_flags": wording.false_flags(areas),
        "rates": {"unit": unit, **tables.to_plain(rates, "columns")},
        "hyperparameters": {name: tables.to_plain(found) for name, found in spots.hyperparameters.items()},
        "areas": tables.to_plain(table.set_index("id")),
    }
    listed = wording.watch_list(spots, areas).head(MOST_LISTED)
    headline = wording.headline(spots, areas, against)
    paragraphs = [
        [headline, details["provenance"], *notes],
        [wording.city_trend(spots), f"Expected false flags: {details['expected_false_flags']:.1f}."],
        [written(listed, 2) if len(listed) else wording.NONE_TO_WATCH],
        [verdict(diagnostics) for diagnostics in spots.diagnostics],
    ]
    return Report(headline, table, details, tables.paragraphs(paragraphs))


def of_recent(changes: Recent) -> Report:
    lead, table = next(iter(comparable(changes).values())), all_areas(changes)
    details: dict[str, Any] = {
        "provenance": source(changes),
        "simulated": changes.simulated,
        "today": str(changes.today),
        "notes": [*warnings(changes, lead), *footnotes(changes, lead)],
        "comparisons": [_change(changes, change) for change in changes.comparisons],
    }
    flagged, headline = table[table["Beyond chance"] != ""], finding(changes, lead)
    paragraphs = [
        [headline, source(changes), *details["notes"]],
        [written(city_table(changes), 0)],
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
        [view.ABOUT],
    ]
    details["factors"] = tables.to_plain(effects)
    return Report(report.headline(), effects, details, tables.paragraphs(paragraphs))


def _about(scope: Scope, notes: list[str], of_screen: bool = False) -> dict[str, Any]:
    return {"provenance": panel_source(scope, of_screen), "simulated": scope.simulated, "notes": notes}


def _change(recent: Recent, change: Comparison) -> dict[str, Any]:
    earlier = change.earlier
    return {
        "window": change.window,
        "against": change.against,
        "dates": list(map(str, change.dates)),
        "earlier_dates": list(map(str, change.earlier_dates)),
        "city": {"now": change.now.whole_city, "earlier": earlier and earlier.whole_city, "flag": change.city_flag},
        "left_out": {"now": change.now.left_out, "earlier": earlier and earlier.left_out},
        "areas": tables.to_plain(by_place(change).set_axis(recent.areas["id"])),
    }
