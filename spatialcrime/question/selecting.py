"""Which of a city's incidents a selection holds, and which it cannot judge."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from spatialcrime.city.choices import crime_choices, name_crimes, rows_of, types_in
from spatialcrime.city.city import BY_MONTH, City, Span
from spatialcrime.city.coverage import covered_spans, intersection
from spatialcrime.city.filtering import lacks_column, name_filter, passes, values_on_offer
from spatialcrime.city.groups import incident_types
from spatialcrime.city.times_of_day import timed_shares
from spatialcrime.errors import FitError
from spatialcrime.filters import Filter
from spatialcrime.memo import remembered
from spatialcrime.question.question import Question, Selection
from spatialcrime.text import listed


def name_selection(city: City, question: Question) -> Question:
    """The question with its city, crimes and filter in the city's spelling."""
    crimes, where = name_crimes(city, question.crimes), name_filter(city, question.selection.filter).where
    return replace(question, city=city.name, crimes=crimes, where=where)


def is_filtered(city: City, selection: Selection) -> bool:
    """By its own filter, or by a group's."""
    return bool(_filters(city, selection))


def selected_rows(city: City, selection: Selection) -> np.ndarray:
    assert city.incidents is not None
    choices = [crime_choices(city)[label] for label in selection.crimes]
    found = rows_of(city.incidents, [choice for choice in choices if not choice.filter])
    for choice in (choice for choice in choices if choice.filter):
        found |= rows_of(city.incidents, [choice]) & passes(city, name_filter(city, choice.filter))
    return found & passes(city, selection.filter) if selection.filter else found


@remembered
def filterable_spans(city: City, selection: Selection, covered: tuple[Span, ...]) -> tuple[Span, ...]:
    """The covered dates, less those of files that lacked a filter's column, where the count would be a false zero."""
    for labels, chosen in _filters(city, selection):
        if not types_in(city, labels) <= set(incident_types(city)):
            raise FitError(f"{listed(labels)} came as ready-made counts, which cannot be filtered.")
        assert city.incidents is not None
        rows, among = city.incidents, _rows(city, labels)
        if chosen.hours and untimed_count(city, labels) > among.sum() / 2:
            raise FitError(f"Most incidents of {listed(labels)} have no time of day, so hours cannot be chosen.")
        if chosen.days and (not covered or (among & np.asarray(rows.get("precision") == BY_MONTH)).any()):
            raise FitError(f"The incidents of {listed(labels)} are not dated by day, so days cannot be chosen.")
        if (lacking := among & lacks_column(city, chosen)).any():
            for first, last in _dates_by_file(city, lacking):
                covered = intersection(covered, [(date.min, first - timedelta(1)), (last + timedelta(1), date.max)])
            if not covered:
                raise FitError(
                    f"Incidents of {listed(labels)} were stored without {listed(chosen.conditions)}. If their files "
                    "have that, this filter needs a new import."
                )
    return covered


def without_hours(city: City, selection: Selection) -> tuple[int, int]:
    """How many incidents a filter by hour cannot judge, and out of how many, over all dates."""
    labels = tuple(label for own, chosen in _filters(city, selection) if chosen.hours for label in own)
    return (untimed_count(city, labels), int(_rows(city, labels).sum())) if labels else (0, 0)


def untimed_count(city: City, crimes: tuple[str, ...]) -> int:
    return int((timed_shares(city)[_rows(city, crimes)] < 1).sum())


def _dates_by_file(city: City, among: np.ndarray) -> list[Span]:
    """A file's late reports of old offenses are too few to cost the dates between."""
    assert city.incidents is not None
    files = city.incidents.loc[among, ["source", "time"]].groupby("source", observed=True)["time"]
    return [span for _, times in files for span in covered_spans(times.to_numpy())]


def _filters(city: City, selection: Selection) -> list[tuple[tuple[str, ...], Filter]]:
    """Each with the crimes that it applies to."""
    own = [((label,), name_filter(city, crime_choices(city)[label].filter)) for label in selection.crimes]
    return [(labels, chosen) for labels, chosen in [(selection.crimes, selection.filter), *own] if chosen]


def _rows(city: City, crimes: tuple[str, ...]) -> np.ndarray:
    assert city.incidents is not None
    return rows_of(city.incidents, map(crime_choices(city).__getitem__, crimes))


@remembered
def filter_choices(city: City, crimes: tuple[str, ...]) -> dict[str, list[str]]:
    """By heading, the values that these crimes have."""
    return values_on_offer(city, _rows(city, crimes))


def whole_filter(city: City, selection: Selection) -> Filter:
    """The hours and days that all of its incidents keep to, by its own filter or by its one group's."""
    own = crime_choices(city)[selection.crimes[0]].filter if len(selection.crimes) == 1 else Filter()
    return Filter((), selection.filter.hours or own.hours, selection.filter.days or own.days)
