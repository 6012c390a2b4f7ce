"""A city's incidents with newer files added: what is replaced, what is excluded, and what stays private."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_MONTH, UNPLACED, City, Span
from spatialcrime.city.coverage import intersection
from spatialcrime.city.details import stored_details
from spatialcrime.city.districts.names import stored_columns
from spatialcrime.city.groups import new_type
from spatialcrime.city.locating import METERS_PER_DEGREE
from spatialcrime.city.records import DELETED, DROPPED, NO_LOCATION, PILE, REPEATED, every_row
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.placing import Placer
from spatialcrime.importing.incidents.columns import fill_in_layers
from spatialcrime.importing.incidents.counting import count_incidents
from spatialcrime.importing.incidents.details import align_details, keep_vocabularies
from spatialcrime.importing.incidents.export_dates import end_before_partial_dates
from spatialcrime.importing.incidents.marks import check_flags, share_marks, with_reasons
from spatialcrime.importing.incidents.merging import LATEST, PUT_BACK, Changes, covered_dates, merge, restored_sentence
from spatialcrime.importing.incidents.reading import Reading, read_incidents, unify_spellings
from spatialcrime.importing.incidents.repeats import reclassified
from spatialcrime.importing.sources import OFFENSES, REPORTS, Sources
from spatialcrime.importing.tables.piecewise import stack
from spatialcrime.importing.tables.timing import timezone_of
from spatialcrime.privacy.codes import code_names
from spatialcrime.privacy.records import without_sensitive_points

STORED_COLUMNS = [
    "type",
    "time",
    "precision",
    "reported",
    "area",
    "weight",
    "flagged",
    "concerns",
    "report",
    "longitude",
    "latitude",
    "source",
    "line",
    "outcome",
]
EXCLUDED_METERS = 3


@dataclass(frozen=True)
class Draft:
    """A city that is not stored yet, and how its new incident files were read."""

    city: City
    readings: list[Reading]
    changes: str = ""
    """How many records those files added to the stored ones, replaced and took out."""
    deleted: pd.DataFrame | None = None
    """The stored rows that they took out, if any."""
    reasons: Counter[str] = field(default_factory=Counter)
    """How many of their rows each column and word, or flag, shows to be sensitive. Cleared ones are here too."""


def add_incidents(city: City, sources: Sources, placer: Placer, given: Sources) -> Draft:
    """With no files, the stored rows are counted anew. `given` is `sources` without the options of earlier imports."""
    if sources.count not in (None, OFFENSES, REPORTS):
        raise InputError(f'Count {OFFENSES} or {REPORTS}, and not "{sources.count}".', "count")
    stated_end, timezone = sources.stated_end(), timezone_of(sources.timezone, city.areas)
    frames, readings, mapping, restored = [], [], city.mapping, 0
    reasons = Counter[str]()
    stored_spans: list[list[Span]] = []
    new_spans: list[list[Span]] = []
    if city.incidents is not None:
        stored, stored_spans = _stored_rows(city, placer)
        if sources.restore:
            restored, stored["deleted"] = int(stored["deleted"].sum()), False
        frames.append(stored)
    if sources.incidents:
        may_relabel = bool(given.type_name) or mapping.get("relabeled", False)
        were_months = bool(frames and (frames[0]["precision"] == BY_MONTH).mean() > 0.5)
        new = read_incidents(
            sources, placer, timezone, mapping.get("usual_order"), may_relabel, were_months, city.crime_types
        )
        check_flags(sources.flag if frames else given.flag, new.readings)
        if frames and any(stored_spans) != any(new.spans):
            raise InputError("Incidents with dates and incidents without any cannot be in one city.")
        new.rows["file"] += np.int16(len(stored_spans))
        new.rows["excluded"] = new.rows["deleted"] = False
        frames.append(new.rows)
        new_spans, readings, reasons = new.spans, new.readings, new.reasons
        mapping = mapping | {"usual_order": new.date_order, "relabeled": new.relabeled}
    stored_count = len(frames[0]) if len(frames) == 2 else 0
    rows = _in_one_spelling(frames, city)
    rows["excluded"] |= _at_points(rows, sources)
    rows["distinct"] = False
    rows["outdated"] = rows.index.isin(reclassified(rows[stored_count:]) if len(readings) > 1 else [])
    spans, merged = covered_dates(rows, stored_spans, new_spans, stated_end), None
    cut = end_before_partial_dates(rows, stored_count, stored_spans) if stored_count and not stated_end else None
    if cut:
        spans[len(stored_spans) :] = [list(intersection(own, [(date.min, cut)])) for own in spans[len(stored_spans) :]]
    notes = [f"{reading.name}: {' '.join(reading.notes)}" for reading in readings]
    notes += keep_vocabularies(rows, city.incidents) if readings else []
    city = replace(city, mapping=mapping, notes=[*city.notes, *notes])
    city = with_reasons(city, readings, reasons, sources.not_sensitive) if readings else city
    if stored_count:
        share_marks(city, rows, stored_count, readings)
        # Stored rows of sensitive types have no coordinates, so new ones must lack them too in order to match.
        merged = merge(without_sensitive_points(rows, city.sensitive_types), stored_count, spans, sources.keep_missing)
        rows = merged.rows

    city = _counted(city, rows, spans, sources, str(readings[0].found.type) if readings else "")
    sentences = [restored_sentence(restored)] if sources.restore else []
    if merged:
        is_kept = (rows["outcome"] != REPEATED).to_numpy()
        replaced = stored_count - int(is_kept[: stored_count - merged.by_number].sum())
        added = max(int(is_kept.sum()) - stored_count, 0)
        sentences.append(Changes(added, replaced, len(merged.deleted), merged.looks_partial, cut).sentence())
    if sentences:
        city = replace(city, notes=[*(n for n in city.notes if not n.startswith((LATEST, PUT_BACK))), *sentences])
    deleted = merged.deleted if merged and len(merged.deleted) else None
    return Draft(city, readings, " ".join(sentences), deleted, reasons)


def _in_one_spelling(frames: list[pd.DataFrame], city: City) -> pd.DataFrame:
    """One table, in which a type or district that the city has already keeps its spelling."""
    known = {column: list(frames[0][column].cat.categories) for column in stored_columns(frames[0]) if len(frames) > 1}
    fill_in_layers(frames)
    align_details(frames)
    rows = stack(frames) if len(frames) > 1 else frames[0]
    rows["type"] = unify_spellings(rows["type"], list(city.crime_types))
    for column in stored_columns(rows):
        rows[column] = unify_spellings(rows[column], known.get(column, []), blank="")
    return rows


def _counted(city: City, rows: pd.DataFrame, spans: list[list[Span]], sources: Sources, heading: str) -> City:
    """The city with these rows for its incidents. Each row is given its outcome. `heading` is the types' column's."""
    counted = count_incidents(rows, spans, sources.count == REPORTS)
    if sources.complete_through and (late := [name for name, own in counted.spans.items() if not own]):
        raise InputError(
            f"The record of {late[0]} begins after {sources.stated_end()}, so it cannot be complete through that date."
        )
    labels = code_names(names := rows["type"].cat.categories, heading)
    types = {
        name: replace(city.crime_types.get(name) or new_type(name, labels.get(name, "")), spans=counted.spans[name])
        for name in names
    }
    ready_made = [] if city.counts is None else list(city.counts)
    if clashes := [name for name in ready_made if name in types]:
        raise InputError(f'"{clashes[0]}" is both a column of counts and a type of incident. Rename the column.')
    is_dropped, optional = rows["outcome"].isin(DROPPED), rows.columns.intersection(["street", "duration"])
    columns = [*STORED_COLUMNS, *stored_columns(rows), *stored_details(rows).values(), *optional]
    return replace(
        city,
        crime_types=types | {name: city.crime_types[name] for name in ready_made},
        tally=counted.tally | {name: city.tally[name] for name in ready_made},
        incidents=rows.loc[~is_dropped, columns].reset_index(drop=True) if is_dropped.any() else rows[columns],
        dropped=rows.loc[is_dropped, columns] if is_dropped.any() else None,
        notes=[*city.notes, *counted.notes],
    )


def _stored_rows(city: City, placer: Placer) -> tuple[pd.DataFrame, list[list[Span]]]:
    """The stored rows as if they had just been read, from one file for each set of covered dates."""
    rows = every_row(city)
    rows = rows[rows["outcome"] != REPEATED].reset_index(drop=True)
    series = list(dict.fromkeys(city.crime_types[name].spans for name in rows["type"].cat.categories))
    files = np.array([series.index(city.crime_types[name].spans) for name in rows["type"].cat.categories], "int16")
    # A row whose coordinates are kept is judged anew, so that an exclusion can be taken back and a grid can grow.
    freed = rows["outcome"].ne(NO_LOCATION) & (rows["area"] == UNPLACED) & rows["longitude"].notna()
    rows.loc[freed, "area"] = placer.locate(rows["longitude"][freed].to_numpy(), rows["latitude"][freed].to_numpy())
    outcomes = rows.pop("outcome")
    # The outcome of a dropped row does not say whether it had a location.
    is_nowhere = outcomes.isin(DROPPED) & (rows["area"] == UNPLACED) & rows["longitude"].isna()
    rows = rows.assign(
        file=files[rows["type"].cat.codes],
        has_location=(outcomes != NO_LOCATION) & ~is_nowhere,
        excluded=(outcomes == PILE) & ~freed,
        deleted=outcomes == DELETED,
    )
    return rows, list(map(list, series))


def _at_points(rows: pd.DataFrame, sources: Sources) -> np.ndarray:
    found = np.zeros(len(rows), bool)
    for point in sources.exclude:
        try:
            latitude, longitude = map(float, point.split(","))
        except ValueError as error:
            raise InputError(f'"{point}" is not a point. Write it like 38.9072,-77.0369.', "exclude") from error
        gaps = np.maximum((rows["latitude"] - latitude).abs(), (rows["longitude"] - longitude).abs())
        found |= (gaps * METERS_PER_DEGREE < EXCLUDED_METERS).to_numpy()
    return found
