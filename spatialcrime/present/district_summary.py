"""The districts for a notebook or the command line."""

from typing import Any

from spatialcrime.analyses.districts import compstat_view, risk_view
from spatialcrime.analyses.districts.compstat import CompStat
from spatialcrime.analyses.districts.roll_up import RollUp
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.present.reports import Report, written
from spatialcrime.views import sentences, tables


def of_districts(found: RollUp, sheet: CompStat | SpatialCrimeError) -> Report:
    headline, table = risk_view.headline(found), risk_view.table(found)
    notes = [*sentences.warnings(found.result), *risk_view.footnotes(found)]
    details: dict[str, Any] = {
        "provenance": sentences.full_provenance(found.result),
        "simulated": found.result.simulated,
        "notes": notes,
        "layer": found.layer,
        "districts": tables.to_plain(found.districts.set_index("name")),
        "compstat": None,
    }
    paragraphs = [[headline, details["provenance"], *notes], [written(table, 2)]]
    if not isinstance(sheet, CompStat):
        return Report(headline, table, details, tables.paragraphs([*paragraphs, [str(sheet)]]))
    against = next(iter(compstat_view.comparisons(sheet)))
    by_district = compstat_view.by_district(sheet, against)
    details["compstat"] = {
        "today": str(sheet.chosen.today),
        "against": against,
        "by_district": tables.to_plain(by_district, "records"),
        "by_crime": tables.to_plain(compstat_view.in_full(sheet, against), "records"),
        "ranges": tables.to_plain(compstat_view.ranges(sheet, against), "records"),
        "notes": (sheet_notes := [*compstat_view.warnings(sheet, against), *compstat_view.footnotes(sheet, against)]),
    }
    paragraphs += [
        [compstat_view.headline(sheet, against), compstat_view.source(sheet, against)],
        [written(by_district, 0)],
    ]
    return Report(headline, table, details, tables.paragraphs([*paragraphs, sheet_notes]))
