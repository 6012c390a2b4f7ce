"""Views by district: risk, and the CompStat sheet."""

from spatialcrime.analyses.question import Question
from spatialcrime.briefing.view import Content, Table
from spatialcrime.briefing.work import Work
from spatialcrime.cities.districts import name_layer
from spatialcrime.present import compstat, district_risk, sentences


def districts(work: Work, question: Question, layer: str | None = None) -> Content:
    found = district_risk.roll_up(work.need(question), name_layer(work.city, layer))
    most, count = district_risk.MOST_PRINTED, len(found.districts)
    cut = [f"The table has the {most} highest of {count} districts."] if count > most else []
    return Content(
        headline=district_risk.headline(found),
        provenance=sentences.provenance(found.result),
        source=f"{found.layer} · {sentences.full_provenance(found.result)}",
        warnings=sentences.warnings(found.result),
        maps={"": district_risk.district_map(found)},
        tables=[
            Table("Highest-risk districts", district_risk.short_table(found).head(most)),
            Table("Risk by district", district_risk.table(found), district_risk.DECIMALS, printed=False),
        ],
        footnotes=[*cut, *district_risk.footnotes(found)],
        methods=[district_risk.ABOUT],
    )


def compstat_sheet(
    work: Work, question: Question, layer: str | None = None, against: str = "", place: str = ""
) -> Content:
    """A row per district or, for one `place`, per crime."""
    sheet = work.need(compstat.compstat_task(question, name_layer(work.city, layer)))
    against = against if against in compstat.comparisons(sheet) else next(iter(compstat.comparisons(sheet)))
    is_place = place in sheet.places
    shown = compstat.by_crime(sheet, against, place) if is_place else compstat.by_district(sheet, against)
    return Content(
        headline=compstat.place_headline(sheet, against, place) if is_place else compstat.headline(sheet, against),
        provenance=compstat.provenance(sheet, against),
        source=compstat.source(sheet, against),
        warnings=compstat.warnings(sheet, against, place if is_place else ""),
        tables=[Table("CompStat", shown), Table("CompStat by crime", compstat.in_full(sheet, against), printed=False)],
        footnotes=compstat.footnotes(sheet, against),
    )
