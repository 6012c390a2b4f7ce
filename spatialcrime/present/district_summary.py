"""The districts for a notebook or the command line."""

from typing import Any

from spatialcrime.errors import SpatialCrimeError
from spatialcrime.present import compstat, district_risk, sentences, tables
from spatialcrime.present.compstat import CompStat
from spatialcrime.present.district_risk import RollUp
from spatialcrime.present.reports import Report, written


def of_districts(found: RollUp, sheet: CompStat | SpatialCrimeError) -> Report:
    headline, table = district_risk.headline(found), district_risk.table(found)
    notes = [*sentences.warnings(found.result), *district_risk.footnotes(found)]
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
    against = next(iter(compstat.comparisons(sheet)))
    by_district = compstat.by_district(sheet, against)
    details["compstat"] = {
        "today": str(sheet.chosen.today),
        "against": against,
        "by_district": tables.to_plain(by_district, "records"),
        "by_crime": tables.to_plain(compstat.in_full(sheet, against), "records"),
        "ranges": tables.to_plain(compstat.ranges(sheet, against), "records"),
        "notes": (sheet_notes := [*compstat.warnings(sheet, against), *compstat.footnotes(sheet, against)]),
    }
    paragraphs += [[compstat.headline(sheet, against), compstat.source(sheet, against)], [written(by_district, 0)]]
    return Report(headline, table, details, tables.paragraphs([*paragraphs, sheet_notes]))
