"""The CompStat sheet, in words and tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from spatialcrime.analyses.districts.compstat import (
    ELSEWHERE,
    MOST_CRIMES,
    UNSHOWN,
    CompStat,
    count_compstat,
)
from spatialcrime.analyses.recent.counting import BEFORE, FOUR_WEEKS, LAST_YEAR, WEEK, YEAR_TO_DATE
from spatialcrime.analyses.recent.view import FEWEST_FOR_PERCENT, VERDICTS, has_areas, lead_order, totals
from spatialcrime.city.districts.layers import name_layer
from spatialcrime.memo import remembered
from spatialcrime.privacy.counts import BAND_WIDTH
from spatialcrime.question.places import WHOLE_CITY
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, day, joined, listed, percent_change
from spatialcrime.views import sentences
from spatialcrime.views.tables import count_column, count_text
from spatialcrime.views.view import Content, Table

AGAINST = {LAST_YEAR: "A year earlier", BEFORE: "The period before"}
ABOUT = (
    "YTD is the year to date. * marks a change beyond the swings that this record usually shows; a district must also "
    f"have moved more than the city. No percentage is given on a count under {FEWEST_FOR_PERCENT}. Late reports can "
    "make the last few days low."
)
_CHOSEN, _BY_CRIME = True, False
_WINDOWS = {WEEK: "7 days", FOUR_WEEKS: "28 days", YEAR_TO_DATE: "YTD"}


def comparisons(sheet: CompStat) -> dict[str, str]:
    known = set(sheet.rows.loc[sheet.rows["crime"] == "", "against"])
    return {against: label for against, label in AGAINST.items() if against in known}


def usual_comparison(sheet: CompStat, wanted: str) -> str:
    return wanted if wanted in comparisons(sheet) else next(iter(comparisons(sheet)))


@remembered
def totals_in(sheet: CompStat, against: str, place: str) -> dict[str, tuple[str, str, str]]:
    """By window, the chosen crime's count in the place, the earlier one, and the change."""
    rows = _rows(sheet, against, _CHOSEN)
    rows = rows[rows["place"] == sheet.places.index(place)].set_index("window")
    changes = _changes(rows).str.replace(DASH, "")
    return dict(
        zip(rows.index, zip(count_text(rows, "now"), count_text(rows, "earlier"), changes, strict=True), strict=True)
    )


def by_district(sheet: CompStat, against: str) -> pd.DataFrame:
    table = _wide(_rows(sheet, against, _CHOSEN), "place")
    return table.set_axis([sheet.places[place] for place in table.index]).reset_index(names="District")


def by_crime(sheet: CompStat, against: str, place: str) -> pd.DataFrame:
    rows = _rows(sheet, against, _BY_CRIME)
    return _wide(rows[rows["place"] == sheet.places.index(place)], "crime").reset_index(names="Crime")


def in_full(sheet: CompStat, against: str) -> pd.DataFrame:
    """Every district's sheet, one under another."""
    rows = _rows(sheet, against, _BY_CRIME)
    table = _wide(rows.sort_values("place", kind="stable"), ["place", "crime"]).reset_index(names=["District", "Crime"])
    return table.assign(District=[sheet.places[place] for place in table["District"]])


def ranges(sheet: CompStat, against: str) -> pd.DataFrame:
    """The rows in which either count is one."""
    rows = sheet.rows.query("against == @against and (now_upper > now_lower or earlier_upper > earlier_lower)")
    return rows.drop(columns="against").assign(place=[sheet.places[place] for place in rows["place"]])


@remembered
def _rows(sheet: CompStat, against: str, of_chosen: bool) -> pd.DataFrame:
    """The sheet's rows, without ELSEWHERE and UNSHOWN where they have nothing."""
    rows = sheet.rows[((sheet.rows["crime"] == "") == of_chosen) & (sheet.rows["against"] == against)]
    is_rest = rows["place"].isin([sheet.places.index(ELSEWHERE), sheet.places.index(UNSHOWN)])
    return rows[~is_rest | (rows["now"] + rows["earlier"] > 0).groupby([rows["place"], rows["crime"]]).transform("any")]


def _wide(rows: pd.DataFrame, key: str | list[str]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    then = "last year" if (rows["against"] == LAST_YEAR).all() else "before"
    for window, own in rows.set_index(key).groupby("window", sort=False):
        name = _WINDOWS[str(window)]
        columns |= {
            name: count_column(own, "now"),
            f"{name}, {then}": count_column(own, "earlier"),
            f"{name}, change": _changes(own),
        }
    return pd.DataFrame(columns, rows.set_index(key).index.unique())


def _changes(rows: pd.DataFrame) -> pd.Series:
    earlier = rows[["earlier_upper", "earlier_lower"]]
    ratios = rows[["now_lower", "now_upper"]].to_numpy() / earlier.where(earlier >= FEWEST_FOR_PERCENT).to_numpy()
    return pd.Series(list(map(_percents, ratios)), rows.index, str) + np.where(rows["flag"], "*", "")


def _percents(limits: np.ndarray) -> str:
    return DASH if np.isnan(limits).any() else " to ".join(dict.fromkeys(map(percent_change, limits)))


def headline(sheet: CompStat, against: str) -> str:
    recent, rows = sheet.chosen, _leading_window(sheet, _rows(sheet, against, _CHOSEN))
    change = next(c for c in recent.comparisons if (c.window, c.against) == (rows["window"].iloc[0], against))
    verdict = f", {VERDICTS[change.city_flag]}" if change.city_flag else ""
    parts = [f"{sentences.crime_words(recent.selection)}. {totals(change, recent.today)}{verdict}."]
    if has_areas(change):
        parts.append(f"{_moved(sheet.districts, change.flags, 'districts') or 'No district changed'} beyond chance.")
    return " ".join([*parts, *sentences.staleness(recent.record_ends)])


def place_finding(sheet: CompStat, against: str, place: str) -> str:
    rows = _rows(sheet, against, _BY_CRIME)
    rows = _leading_window(sheet, rows[rows["place"] == sheet.places.index(place)])
    window = sentences.window_words(next(iter(rows["window"]), WEEK), sheet.chosen.today)
    moved = _moved(rows["crime"], rows["flag"], "crimes")
    if rows["now_lower"].isna().all():
        return f"{window}: a place this small has no counts of sensitive crimes."
    if place == WHOLE_CITY and not moved and all(change.city_flag is None for change in sheet.chosen.comparisons):
        return "The record is too short to tell a change from chance."
    bar = "chance" if place == WHOLE_CITY else "chance and the city’s own change"
    return f"{window}, against {against}: {moved or 'no crime changed'} beyond {bar}."


def place_headline(sheet: CompStat, against: str, place: str) -> str:
    only = sheet.chosen.selection.filter
    name = f"{place} ({only.words})" if only else place
    return " ".join([f"{name}. {place_finding(sheet, against, place)}", *sentences.staleness(sheet.chosen.record_ends)])


def _leading_window(sheet: CompStat, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the window that the headline leads with."""

    def order(window: str) -> tuple[bool, ...]:
        moved = rows["place"][(rows["window"] == window) & (rows["flag"] != 0)]
        return lead_order(window, rows["against"].iloc[0], (moved == len(sheet.places) - 1).any(), len(moved) > 0)

    return rows[rows["window"] == min(rows["window"].unique(), key=order, default=WEEK)]


def _moved(names: Iterable[str], flags: Iterable[int], noun: str) -> str:
    pairs = list(zip(names, flags, strict=False))
    groups = {verb: [name for name, own in pairs if own == flag] for flag, verb in ((1, "rose"), (-1, "fell"))}
    return "; ".join(f"{joined(g) if len(g) <= 3 else f'{len(g)} {noun}'} {verb}" for verb, g in groups.items() if g)


def provenance(sheet: CompStat, against: str) -> str:
    city = sentences.city_name(sheet.chosen.city, sheet.chosen.simulated)
    return " · ".join(filter(None, [city, sheet.layer, f"up to {day(sheet.chosen.today)}, against {against}"]))


def source(sheet: CompStat, against: str) -> str:
    return sentences.with_version(str(sheet.chosen.selection), provenance(sheet, against))


def warnings(sheet: CompStat, against: str, place: str = "") -> list[str]:
    """The warnings for the sheet by district, or for one `place`'s by crime."""
    rows = _rows(sheet, against, not place)
    is_unshown = rows["place"] == sheet.places.index(UNSHOWN)
    is_partial = is_unshown.any() or rows[["now", "earlier"]].isna().any(axis=None)
    if not (is_partial and sheet.small_districts) or place not in ("", *sheet.small_districts):
        return list(sheet.cautions)
    small = [place] if place else sheet.small_districts
    rule = "a filter leaves sensitive records out of every count."
    if not sheet.chosen.selection.filter:
        rule = (
            f"the 7 and 28 days leave sensitive records out. Unfiltered, and over {sentences.WHOLE_MONTHS}, they count "
            f"in bands of {BAND_WIDTH}."
        )
    where = joined(small) if len(small) <= 4 else f"the {len(small)} small districts"
    return [*sheet.cautions, f"In {where}, {rule} The city’s totals have them all."]


def footnotes(sheet: CompStat, against: str) -> list[str]:
    notes, shown = [ABOUT], set(_rows(sheet, against, _BY_CRIME)["crime"])
    if smaller := sorted(set(sheet.kinds[MOST_CRIMES:]) - shown):
        notes.append(f"Left off the sheets by crime, which keep to the {MOST_CRIMES} largest: {listed(smaller, 6)}.")
    if lacking := sorted(set(sheet.kinds[:MOST_CRIMES]) - shown):
        notes.append(f"Left off the sheets by crime, since the record lacks these dates: {joined(lacking)}.")
    return notes


def compstat_sheet(
    run: Runner, question: Question, layer: str | None = None, against: str = "", place: str = ""
) -> Content:
    """A row per district or, for one `place`, per crime."""
    sheet = run.need(count_compstat(question, name_layer(run.city, layer)))
    against = usual_comparison(sheet, against)
    is_place = place in sheet.places
    shown = by_crime(sheet, against, place) if is_place else by_district(sheet, against)
    return Content(
        headline=place_headline(sheet, against, place) if is_place else headline(sheet, against),
        provenance=provenance(sheet, against),
        source=source(sheet, against),
        warnings=warnings(sheet, against, place if is_place else ""),
        tables={
            "sheet": Table("CompStat", shown),
            "every_sheet": Table("CompStat by crime", in_full(sheet, against), printed=False),
        },
        footnotes=footnotes(sheet, against),
    )
