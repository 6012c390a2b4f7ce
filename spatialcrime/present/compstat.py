"""The CompStat sheet: 7 days, 28 days and the year to date against earlier ones, by district and by crime."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.analyses.crimes import main_choices, name_crimes, shared_spans
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.recent import (
    BEFORE,
    FOUR_WEEKS,
    LAST_YEAR,
    WEEK,
    YEAR_TO_DATE,
    flag_areas,
    flag_city,
    recent_change,
)
from spatialcrime.cities.city import City
from spatialcrime.cities.district_shares import as_areas
from spatialcrime.cities.districts import district_layers
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.cities.sheet import listed
from spatialcrime.errors import FitError
from spatialcrime.inference.fit import Progress
from spatialcrime.present import sentences
from spatialcrime.present.answer import Task
from spatialcrime.present.district_counts import DistrictCounts, roughly
from spatialcrime.present.formats import DASH, day, joined, signed
from spatialcrime.present.recent_report import VERDICTS, lead_order
from spatialcrime.present.task_options import WithOptions

WHOLE_CITY, ELSEWHERE = "Whole city", "No district or location"
AGAINST = {LAST_YEAR: "A year earlier", BEFORE: "The period before"}
MOST_CRIMES = 8
ABOUT = (
    "YTD is the year to date. * marks a change beyond the swings that this record usually shows; a district must also "
    "have moved more than the city. Late reports can make the last few days low."
)
_WINDOWS = {WEEK: "7 days", FOUR_WEEKS: "28 days", YEAR_TO_DATE: "YTD"}


@dataclass(frozen=True, eq=False)
class CompStat:
    city: str
    simulated: bool
    crimes: tuple[str, ...]
    layer: str
    today: date
    record_ends: date
    places: list[str]
    """The districts, ELSEWHERE and WHOLE_CITY."""
    kinds: list[str]
    """Of crime, the largest first. Only some have rows."""
    rows: pd.DataFrame
    """crime (blank for the chosen), against, window, place (a position), now, earlier, their _rough marks, flag."""


def compstat_task(question: Question, layer: str) -> Task[CompStat]:
    plain = Question(question.city, question.crimes, question.start, question.end)
    return Task("CompStat sheet", WithOptions(_compstat, (layer,)), plain)


def _compstat(city: City, question: Question, layer: str, progress: Progress | None) -> CompStat:
    crimes = name_crimes(city, question.crimes)
    today, rows = _published(city, layer, Question(city.name, crimes, question.start, question.end))
    tables, kinds = [rows.assign(crime="")], main_choices(city)
    # A commander expects homicide on the sheet, however rare it is.
    wanted = [
        label for place, label in enumerate(kinds) if place < MOST_CRIMES or label.casefold().startswith("homicide")
    ]
    for label in wanted:
        # Another type's record may end earlier.
        with suppress(FitError):
            last, rows = _published(city, layer, Question(city.name, (label,), None, today))
            if last == today:
                tables.append(rows.assign(crime=label))
    names = district_layers(city)[layer]["name"]
    places = [*names.mask(names.isin([ELSEWHERE, WHOLE_CITY]), names + " (district)"), ELSEWHERE, WHOLE_CITY]
    record_ends, rows = shared_spans(city, crimes)[-1][1], pd.concat(tables, ignore_index=True)
    return CompStat(city.name, city.simulated, crimes, layer, today, record_ends, places, kinds, rows)


def _published(city: City, layer: str, question: Question) -> tuple[date, pd.DataFrame]:
    """The changes are tested on the published counts, so that a mark says nothing more about a hidden one."""
    recent = recent_change(city if city.incidents is None else as_areas(city, layer), question)
    comparisons = [comparison for comparison in recent.comparisons if comparison.earlier is not None]
    whole = min(comparison.earlier_dates[0] for comparison in comparisons), recent.today
    counts, tables = DistrictCounts(city, layer, recent.crimes, (whole,)), []
    for comparison in comparisons:
        now, earlier = counts.during(comparison.dates), counts.during(comparison.earlier_dates)
        totals = now.counts[-1], earlier.counts[-1]
        flags = flag_areas(comparison, now.counts[:-2], earlier.counts[:-2], *totals)
        columns = {"now": now.counts, "earlier": earlier.counts, "now_rough": now.rough, "earlier_rough": earlier.rough}
        table = pd.DataFrame(columns).assign(flag=[*flags, 0, flag_city(comparison, *totals) or 0])
        tables.append(table.assign(window=comparison.window, against=comparison.against).reset_index(names="place"))
    return recent.today, pd.concat(tables)


def comparisons(sheet: CompStat) -> dict[str, str]:
    known = set(sheet.rows.loc[sheet.rows["crime"] == "", "against"])
    return {against: label for against, label in AGAINST.items() if against in known}


def by_district(sheet: CompStat, against: str) -> pd.DataFrame:
    rows = _rows(sheet, against, of_chosen=True)
    elsewhere = rows["place"] == len(sheet.places) - 2
    rows = rows if rows.loc[elsewhere, ["now", "earlier"]].any(axis=None) else rows[~elsewhere]
    table = _wide(rows, "place")
    return table.set_axis([sheet.places[place] for place in table.index]).reset_index(names="District")


def by_crime(sheet: CompStat, against: str, place: str) -> pd.DataFrame:
    rows = _rows(sheet, against, of_chosen=False)
    return _wide(rows[rows["place"] == sheet.places.index(place)], "crime").reset_index(names="Crime")


def in_full(sheet: CompStat, against: str) -> pd.DataFrame:
    """Every district's sheet, one under another."""
    rows = _rows(sheet, against, of_chosen=False)
    table = _wide(rows.sort_values("place", kind="stable"), ["place", "crime"]).reset_index(names=["District", "Crime"])
    return table.assign(District=[sheet.places[place] for place in table["District"]])


def _rows(sheet: CompStat, against: str, of_chosen: bool) -> pd.DataFrame:
    return sheet.rows[((sheet.rows["crime"] == "") == of_chosen) & (sheet.rows["against"] == against)]


def _wide(rows: pd.DataFrame, key: str | list[str]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    then = "last year" if (rows["against"] == LAST_YEAR).all() else "before"
    for window, own in rows.set_index(key).groupby("window", sort=False):
        name, is_small = _WINDOWS[str(window)], (own[["now", "earlier"]] < HIDDEN.stop).any(axis=1)
        known = (own["earlier"] > 0) & ~((own["now_rough"] | own["earlier_rough"]) & is_small)
        change = (100 * (own["now"] / own["earlier"] - 1)).where(known).map(signed, na_action="ignore")
        columns |= {
            name: roughly(own["now"], own["now_rough"]),
            f"{name}, {then}": roughly(own["earlier"], own["earlier_rough"]),
            f"{name}, change": (change.astype(str) + "%").fillna(DASH) + np.where(own["flag"], "*", ""),
        }
    return pd.DataFrame(columns, rows.set_index(key).index.unique())


def headline(sheet: CompStat, against: str) -> str:
    window, rows = _leading_window(sheet, _rows(sheet, against, of_chosen=True))
    now, earlier = (roughly(rows[side], rows[f"{side}_rough"]).iloc[-1] for side in ("now", "earlier"))
    now, earlier = (count if isinstance(count, str) else f"{count:,}" for count in (now, earlier))
    then = against if against == LAST_YEAR else f"in {against}"
    verdict = f", {VERDICTS[flag]}" if (flag := rows["flag"].iloc[-1]) else ""
    moved = _moved(sheet.places[:-2], rows["flag"], "districts")
    parts = [
        f"{sentences.crime_words(sheet.crimes)}. {window}: {now} incidents, against {earlier} {then}{verdict}.",
        f"{moved or 'No district changed'} beyond chance.",
    ]
    return " ".join([*parts, *sentences.staleness(sheet.record_ends)])


def place_headline(sheet: CompStat, against: str, place: str) -> str:
    rows = _rows(sheet, against, of_chosen=False)
    window, rows = _leading_window(sheet, rows[rows["place"] == sheet.places.index(place)])
    moved = _moved(rows["crime"], rows["flag"], "crimes")
    text = f"{place}. {window}, against {against}: {moved or 'no crime changed'} beyond chance."
    return " ".join([text, *sentences.staleness(sheet.record_ends)])


def _leading_window(sheet: CompStat, rows: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """In words, and its rows."""

    def order(window: str) -> tuple[bool, ...]:
        moved = rows["place"][(rows["window"] == window) & (rows["flag"] != 0)]
        return lead_order(window, rows["against"].iloc[0], (moved == len(sheet.places) - 1).any(), len(moved) > 0)

    window = min(rows["window"].unique(), key=order, default=WEEK)
    return sentences.window_words(window, sheet.today), rows[rows["window"] == window]


def _moved(names: Iterable[str], flags: Iterable[int], noun: str) -> str:
    pairs = list(zip(names, flags, strict=False))
    groups = {verb: [name for name, own in pairs if own == flag] for flag, verb in ((1, "rose"), (-1, "fell"))}
    return "; ".join(f"{joined(g) if len(g) <= 3 else f'{len(g)} {noun}'} {verb}" for verb, g in groups.items() if g)


def sheet_choices(sheet: CompStat) -> dict[str, str]:
    return {"": "Every district"} | {place: f"{place}, by crime" for place in [WHOLE_CITY, *sheet.places[:-2]]}


def provenance(sheet: CompStat, against: str) -> str:
    city = sentences.city_name(sheet.city, sheet.simulated)
    return f"{city} · {sheet.layer} · up to {day(sheet.today)}, against {against}"


def source(sheet: CompStat, against: str) -> str:
    return sentences.with_version(joined(sheet.crimes), provenance(sheet, against))


def footnotes(sheet: CompStat, against: str) -> list[str]:
    notes, shown = [ABOUT], set(_rows(sheet, against, of_chosen=False)["crime"])
    if sheet.rows[["now_rough", "earlier_rough"]].any(axis=None):
        notes.append("Totals with sensitive crimes are approximate, to hide small counts.")
    # By name, since their order would rank small sensitive counts.
    if smaller := sorted(set(sheet.kinds[MOST_CRIMES:]) - shown):
        notes.append(f"Left off the sheets by crime, which keep to the {MOST_CRIMES} largest: {listed(smaller, 6)}.")
    if lacking := sorted(set(sheet.kinds[:MOST_CRIMES]) - shown):
        notes.append(f"Left off the sheets by crime, since the record lacks these dates: {joined(lacking)}.")
    return notes
