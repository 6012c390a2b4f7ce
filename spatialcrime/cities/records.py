"""A city's incidents with newer files added: what is replaced, what is excluded, and what stays private."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import compress

import numpy as np
import pandas as pd

from spatialcrime.cities.city import COUNTED, UNPLACED, City, CrimeType, Span
from spatialcrime.cities.counting import DROPPED, NO_LOCATION, OUTCOMES, OUTSIDE, PILE, REPEATED, count_incidents
from spatialcrime.cities.coverage import GAP_INCIDENTS, days_in, intersection, union
from spatialcrime.cities.dates import DAY
from spatialcrime.cities.incidents import IncidentFiles, Reading, read_incidents, unify_spellings
from spatialcrime.cities.locating import METERS_PER_DEGREE
from spatialcrime.cities.offenses import HIDDEN, is_sensitive, suggest_groups
from spatialcrime.cities.piecewise import constant, stack
from spatialcrime.cities.placing import Placer
from spatialcrime.cities.repeats import flagged_before, superseded
from spatialcrime.cities.sources import OFFENSES, REPORTS, Sources
from spatialcrime.cities.timing import timezone_of
from spatialcrime.errors import InputError

STORED_COLUMNS = [
    "type",
    "time",
    "area",
    "weight",
    "flagged",
    "report",
    "longitude",
    "latitude",
    "source",
    "line",
    "outcome",
]
EXCLUDED_METERS = 3
# Dates with under this share of the usual incidents hold only late reports.
LATE_SHARE = 0.1
_LATEST = "The latest incident files"


@dataclass(frozen=True)
class Added:
    city: City
    readings: list[Reading]
    neighborhoods: pd.DataFrame
    """area and neighborhood, of each row."""
    changes: str


def add_incidents(city: City, sources: Sources, placer: Placer, names_type: bool) -> Added:
    """With no files, the stored rows are counted anew. `names_type` is whether a type's name was given just now."""
    timezone = timezone_of(sources.timezone, city.areas)
    if sources.count not in (None, OFFENSES, REPORTS):
        raise InputError(f'--count must be {OFFENSES} or {REPORTS}, and not "{sources.count}".')
    frames, readings, notes, mapping = [], [], [], city.mapping
    spans: list[list[Span]] = []
    if city.incidents is not None:
        stored, spans = _stored_rows(city, placer)
        frames.append(stored)
    if sources.incidents:
        new = read_incidents(
            sources, placer, timezone, mapping.get("usual_order"), names_type or mapping.get("relabeled", False)
        )
        if frames and any(spans) != any(new.spans):
            raise InputError("Incidents with dates and incidents without any cannot be in one city.")
        new.rows["file"] += np.int16(len(spans))
        new.rows["excluded"] = False
        new.rows["type"] = unify_spellings(new.rows["type"], [])
        frames, spans, readings = (
            [*frames, new.rows],
            [*spans, *(_without_trickles(new, frames[0], spans) if frames else new.spans)],
            new.readings,
        )
        notes = [f"{reading.name}: {' '.join(reading.notes)}" for reading in readings]
        mapping = mapping | {"usual_order": new.date_order, "relabeled": new.relabeled}
    stored_count = len(frames[0]) if len(frames) == 2 else 0
    rows = stack(frames) if stored_count else frames[-1]
    rows["type"] = unify_spellings(rows["type"], list(city.crime_types))
    rows["excluded"] |= _at_points(rows, sources)
    if stored_count:
        # An export that lacks the flag column must not expose the records that it repeats.
        if not any(reading.found.flags for reading in readings):
            rows.loc[stored_count:, "flagged"] |= flagged_before(rows[:stored_count], rows[stored_count:])
        # Stored rows of sensitive types have no coordinates, so new ones must lack them too in order to match.
        rows = without_private_points(rows, city.crime_types)
        replaced = superseded(rows[:stored_count], rows[stored_count:])
        rows = rows.drop(np.flatnonzero(replaced)).reset_index(drop=True)
        rows["type"] = rows["type"].cat.remove_unused_categories()

    counted = count_incidents(rows, spans, sources.count == REPORTS)
    shares = np.bincount(rows["type"].cat.codes, rows["flagged"]) / np.bincount(rows["type"].cat.codes)
    types = {
        name: replace(city.crime_types.get(name) or new_type(name, share > 0.5), spans=counted.spans[name])
        for name, share in zip(rows["type"].cat.categories, shares, strict=True)
    }
    ready_made = [] if city.counts is None else list(city.counts)
    if clashes := [name for name in ready_made if name in types]:
        raise InputError(f'"{clashes[0]}" is both a column of counts and a type of incident. Rename the column.')
    changes, earlier = "", city.notes
    if stored_count:
        masked = bool(sources.sensitive) or any(kind.sensitive for kind in types.values())
        changes = _changes(rows["outcome"] != REPEATED, stored_count, int(replaced.sum()), masked)
        earlier, notes = [note for note in earlier if not note.startswith(_LATEST)], [*notes, changes]
    is_dropped = rows["outcome"].isin(DROPPED)
    city = replace(
        city,
        crime_types=types | {name: city.crime_types[name] for name in ready_made},
        tally=counted.tally | {name: city.tally[name] for name in ready_made},
        incidents=rows.loc[~is_dropped, STORED_COLUMNS] if is_dropped.any() else rows[STORED_COLUMNS],
        dropped=rows.loc[is_dropped, STORED_COLUMNS] if is_dropped.any() else None,
        notes=[*earlier, *notes, *counted.notes],
        mapping=mapping,
    )
    return Added(city, readings, rows[["area", "neighborhood"]], changes)


def new_type(name: str, mostly_flagged: bool = False) -> CrimeType:
    return CrimeType(suggest_groups(name), bool(mostly_flagged) or is_sensitive(name))


def without_private_points(incidents: pd.DataFrame, crime_types: dict[str, CrimeType]) -> pd.DataFrame:
    """Sensitive offenses are never drawn as points, so their coordinates are not kept."""
    private = incidents["flagged"] | incidents["type"].isin([n for n, kind in crime_types.items() if kind.sensitive])
    if not (private & incidents["longitude"].notna()).any():
        return incidents
    return incidents.assign(**{axis: incidents[axis].mask(private) for axis in ("longitude", "latitude")})


def every_row(city: City) -> pd.DataFrame:
    """Format version 1 and the simulated city have no source, line or outcome, so theirs are made up here."""
    assert city.incidents is not None
    rows = pd.concat([city.incidents, city.dropped], ignore_index=True)
    if "outcome" not in rows:
        outcomes = np.select([rows["area"] != UNPLACED, rows["longitude"].isna()], [COUNTED, NO_LOCATION], OUTSIDE)
        rows = rows.assign(source=constant("an earlier import", len(rows)), line=np.int32(0), outcome=outcomes)
    return rows.astype({"outcome": OUTCOMES, "type": "category", "source": "category", "time": "datetime64[s]"})


def _changes(is_kept: pd.Series, stored_count: int, by_number: int, masked: bool) -> str:
    """`is_kept` is of the stored rows that were not replaced by report number, and then of the new ones."""
    replaced = stored_count - int(is_kept.iloc[: stored_count - by_number].sum())
    added = max(int(is_kept.sum()) - stored_count, 0)
    new, old = (f"{HIDDEN[0]} to {HIDDEN[-1]}" if masked and n in HIDDEN else f"{n:,}" for n in (added, replaced))
    return f"{_LATEST} added {new} record{'s' * (new != '1')} and replaced {old}."


def _stored_rows(city: City, placer: Placer) -> tuple[pd.DataFrame, list[list[Span]]]:
    """As if they had just been read, from one file for each set of covered dates."""
    rows = every_row(city)
    rows = rows[rows["outcome"] != REPEATED].reset_index(drop=True)
    series = list(dict.fromkeys(city.crime_types[name].spans for name in rows["type"].cat.categories))
    files = np.array([series.index(city.crime_types[name].spans) for name in rows["type"].cat.categories], "int16")
    # A row whose coordinates are kept is judged anew, so that an exclusion can be taken back.
    freed = (rows["outcome"] == PILE) & rows["longitude"].notna()
    rows.loc[freed, "area"] = placer.locate(rows["longitude"][freed].to_numpy(), rows["latitude"][freed].to_numpy())
    outcomes = rows.pop("outcome")
    rows = rows.assign(
        file=files[rows["type"].cat.codes],
        has_location=outcomes != NO_LOCATION,
        excluded=(outcomes == PILE) & ~freed,
        neighborhood=constant("", len(rows)),
    )
    return rows, list(map(list, series))


def _without_trickles(new: IncidentFiles, stored: pd.DataFrame, stored_spans: list[list[Span]]) -> list[list[Span]]:
    """A few late reports look like a whole record until they are set beside the stored rate of their types."""
    covered = union(span for spans in stored_spans for span in spans)
    days, kept = days_in(covered), []
    for file, spans in enumerate(new.spans, len(stored_spans)):
        rows = new.rows.loc[new.rows["file"] == file, ["type", "time"]]
        alike = stored["type"].isin(rows["type"].unique())
        rate = alike.sum() / max(days, 1)
        # In a thin file, a few old offenses stretch the dates far back, and must not take the new ones down with them.
        ends = [own[-1][1] for own in map(stored_spans.__getitem__, stored["file"][alike].unique()) if own]
        spans = list(
            intersection(spans, [(date.min, max(ends)), (max(ends) + timedelta(1), date.max)]) if ends else spans
        )
        due = np.array([rate * ((last - first).days + 1) for first, last in spans])
        found = [rows["time"].between(pd.Timestamp(a), pd.Timestamp(b) + DAY, "left").sum() for a, b in spans]
        kept.append(list(union(compress(spans, (due < GAP_INCIDENTS) | (found >= LATE_SHARE * due)))))
    return kept


def _at_points(rows: pd.DataFrame, sources: Sources) -> np.ndarray:
    found = np.zeros(len(rows), bool)
    for point in sources.exclude:
        try:
            latitude, longitude = map(float, point.split(","))
        except ValueError as error:
            raise InputError(f'"{point}" is not a point (--exclude). Write it like 38.9072,-77.0369.') from error
        gaps = np.maximum((rows["latitude"] - latitude).abs(), (rows["longitude"] - longitude).abs())
        found |= (gaps * METERS_PER_DEGREE < EXCLUDED_METERS).to_numpy()
    return found
