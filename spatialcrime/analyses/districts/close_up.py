"""One district from near by: its busiest areas, and where its latest incidents were."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.city.choices import main_choices
from spatialcrime.city.city import UNPLACED, City, Span
from spatialcrime.city.coverage import intersection
from spatialcrime.city.groups import ALL, seriousness
from spatialcrime.city.locating import meters_per_degree
from spatialcrime.engine.fit import Progress
from spatialcrime.question.counts import count_crimes, counter_for, fine_records
from spatialcrime.question.crimes import is_by_day, ready_made, shared_spans
from spatialcrime.question.places import Place, areas_in, records_in
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection
from spatialcrime.results.answer import count_columns
from spatialcrime.runner import computation

LATEST_DAYS, MOST_KINDS = 28, 5
# Incidents on one block share a point, so they are set around it this far apart.
APART_METERS, GOLDEN_ANGLE = 50, np.pi * (3 - 5**0.5)


@dataclass(frozen=True, eq=False)
class CloseUp:
    spans: tuple[Span, ...]
    areas: pd.DataFrame
    """Every area: label, is_inside, estimate, and observed and latest with their limits."""
    dots: dict[str, np.ndarray]
    """Longitudes and latitudes, by kind of crime."""
    undrawn: int
    """The latest incidents that are the place's and have no dot."""


@computation("The district's areas", Question.of_counts)
def look_closely(city: City, question: Question, progress: Progress | None, place: Place, today: date) -> CloseUp:
    selection = name_selection(city, question).selection
    counts = count_crimes(city, selection, question.start, question.end)
    latest = ((today - timedelta(LATEST_DAYS - 1), today),)
    is_known = is_by_day(city, selection.crimes) and intersection(shared_spans(city, selection), latest) == latest
    columns: dict[str, Any] = count_columns("observed", counts.limits)
    columns |= count_columns("latest", np.where(is_known, counter_for(city, selection).count(latest).limits, np.nan))
    areas = pd.DataFrame(columns).assign(
        label=city.areas["label"], is_inside=areas_in(city, place), estimate=counts.estimate
    )
    if not is_known:
        return CloseUp(counts.spans, areas, {}, 0)
    rows = records_in(city, selection, latest, place, "longitude", "latitude")[0]
    # An incident at an excluded point, or outside the city, has a point and no area.
    is_placed = rows.index.isin(fine_records(city, selection, latest).query(f"area != {UNPLACED}").index)
    drawn = _standing(rows[is_placed].dropna(subset="longitude"))
    dots = {kind: own for kind, own in _by_kind(city, selection, latest, _set_apart(drawn)).items() if len(own)}
    return CloseUp(counts.spans, areas, dots, max(int(rows["weight"].sum()) - len(drawn), 0))


def _standing(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each incident that was not withdrawn."""
    same = [rows["longitude"], rows["latitude"]]
    kept = rows.loc[rows.index.repeat(rows["weight"].clip(lower=0))]
    net = rows["weight"].groupby(same).transform("sum")[kept.index]
    return kept[kept.groupby(["longitude", "latitude"]).cumcount().to_numpy() < net.to_numpy()]


def _set_apart(rows: pd.DataFrame) -> pd.DataFrame:
    turn = rows.groupby(["longitude", "latitude"]).cumcount().to_numpy()
    shifts = APART_METERS * np.sqrt(turn) * np.array([np.cos(turn * GOLDEN_ANGLE), np.sin(turn * GOLDEN_ANGLE)])
    return rows[["longitude", "latitude"]] + shifts.T / meters_per_degree(rows["latitude"].mean())


def _by_kind(city: City, selection: Selection, spans: tuple[Span, ...], dots: pd.DataFrame) -> dict[str, np.ndarray]:
    """By the crimes that were chosen or, if those are too many to tell apart, by the gravest main kinds."""
    is_many = ALL in selection.crimes or len(selection.crimes) > MOST_KINDS
    found: dict[str, np.ndarray] = {}
    for label in sorted(main_choices(city), key=seriousness) if is_many else selection.crimes:
        if (is_many and len(found) == MOST_KINDS - 1) or ready_made(city, (label,)):
            continue
        if (is_own := dots.index.isin(fine_records(city, Selection((label,)), spans).index)).any():
            found[label], dots = dots[is_own].to_numpy(), dots[~is_own]
    return found | {"Other crime": dots.to_numpy()}
