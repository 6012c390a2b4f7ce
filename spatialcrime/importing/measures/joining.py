"""Which rows of a table belong to which areas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import ID_NAMES, Boundaries
from spatialcrime.importing.measures.periods import period_columns, read_periods
from spatialcrime.importing.tables.ids import AreaIds, areas_reached, check_not_rounded, id_keys
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import listed, squash

_CENSUS_PARTS = {"state": 2, "county": 3, "tract": 6, "blockgroup": 1}
_ROW_NUMBERS = ("objectid", "fid", "oid", "index", "row")


@dataclass(frozen=True)
class Joined:
    sheet: Sheet
    """The city's rows, without their id and period columns."""
    areas: np.ndarray
    key: str
    """The column that they were joined on."""
    periods: pd.PeriodIndex | None
    warnings: list[str]


def join(sheet: Sheet, boundaries: Boundaries, id_columns: list[str], period: str | None, in_series: bool) -> Joined:
    """A table is by period if `period` names a column, or it has one and repeats an area or is `in_series`."""
    dating = period_columns(sheet, period)
    matches = _matches(replace(sheet, cells=sheet.cells.drop(columns=dating)), boundaries)
    by_name = {} if any(map(areas_reached, matches.values())) else _matches_by_name(sheet, boundaries)
    matches = by_name or matches
    best = next(iter(by_name), None) or _id_column(sheet, boundaries, id_columns, matches)
    matched = matches[best] != UNPLACED
    warnings = boundaries.ids.vintage_warning(sheet.name, sheet[best], matches[best]) if best in sheet.columns else []
    if by_name and not matched.all():
        names = listed(sheet[best][~matched].unique(), 8, "; ")
        warnings.append(f"{sheet.name} has no ids, and these names fit no area, or several: {names}.")
    copies = [
        column for column in sheet.columns if column in matches and np.array_equal(matches[column], matches[best])
    ]
    cells = sheet.cells.drop(columns=copies)[matched]
    keys = pd.DataFrame({"_area": matches[best][matched]}, cells.index)

    name, value = sheet.first("measure|variable|indicator"), sheet.first("value|estimate")
    stacked = [name] if name and value else []
    repeats = keys.join(cells[[*stacked, *dating]]).drop_duplicates().duplicated(["_area", *stacked]).any()
    if dating and (period or in_series or repeats):
        keys["_period"] = read_periods(replace(sheet, cells=cells), dating)
        cells = cells.drop(columns=dating)
    cells = keys.join(cells[[name, value]] if stacked else cells).drop_duplicates()
    if (repeated := cells.duplicated([*keys, *stacked])).any():
        line = repeated.idxmax()
        raise InputError(
            f"{sheet.name}, line {line}: area {boundaries.areas['id'][cells['_area'][line]]} appears again with other "
            "values. A table needs one row for each area, or for each area and period with a period column.",
            "period",
        )
    if stacked:
        lines = cells[list(keys)].drop_duplicates().sort_values(list(keys)).index
        cells = cells.pivot(index=list(keys), columns=name, values=value).fillna("").reset_index().set_axis(lines)
    periods = pd.PeriodIndex(cells["_period"]) if "_period" in keys else None
    return Joined(
        replace(sheet, cells=cells.drop(columns=list(keys))), cells["_area"].to_numpy(), best, periods, warnings
    )


def _matches(sheet: Sheet, boundaries: Boundaries) -> dict[str, np.ndarray]:
    """Each column read as area ids."""
    ids, own = boundaries.ids, boundaries.attributes
    shortest = id_keys(ids.ids).str.len().min()
    matches = {
        column: ids.exact(sheet[column])
        for column in sheet.columns
        if squash(column) not in _ROW_NUMBERS or squash(column) == squash(boundaries.id_column)
        if sheet.cells[column].str.len().max() >= shortest
    }
    # Boundaries may number their areas in two ways, and the table's column name says which it uses.
    for other in own.matching(*ID_NAMES):
        if (column := sheet.named(other)) and other != boundaries.id_column and own[other].is_unique:
            by_other = AreaIds(own[other].reset_index(drop=True)).exact(sheet[column])
            if column not in matches or areas_reached(by_other) >= areas_reached(matches[column]):
                matches[column] = by_other
    parts = [sheet[column].str.zfill(width) for name, width in _CENSUS_PARTS.items() if (column := sheet.first(name))]
    if len(parts) > 1:
        matches["state, county and tract"] = ids.exact(parts[0].str.cat(parts[1:]))
    return matches


def _matches_by_name(sheet: Sheet, boundaries: Boundaries) -> dict[str, np.ndarray]:
    """The column, if there is one, in which most rows have the name of an area."""
    own = boundaries.attributes
    lookups = [AreaIds(own[column].reset_index(drop=True)) for column in _worded(own)]
    found = [(column, lookup.exact(sheet[column])) for column in _worded(sheet) for lookup in lookups]
    found = [(column, areas) for column, areas in found if (areas != UNPLACED).mean() > 0.5]
    return dict(sorted(found, key=lambda match: -areas_reached(match[1]))[:1])


def _worded(sheet: Sheet) -> list[str]:
    return [column for column, cells in sheet.cells.items() if cells.head(20).str.contains("[A-Za-z]{3}").all()]


def _id_column(sheet: Sheet, boundaries: Boundaries, id_columns: list[str], matches: dict[str, np.ndarray]) -> str:
    ids = boundaries.areas["id"]
    reach = {name: areas_reached(areas) for name, areas in matches.items()}
    most = max(reach.values(), default=0)
    if most < len(ids) / 2:
        for column in sheet.columns:
            check_not_rounded(sheet, column)
    # Any column of small whole numbers will hit the ids 1, 2, 3, so with those the name has to decide.
    short = ids.str.len().max() < 5
    tiers: list[Sequence[str | None]] = [
        [sheet.named(name) for name in id_columns],
        [sheet.named(name) for name in boundaries.attributes.matching(*ID_NAMES)] if short else [],
        sheet.matching(*ID_NAMES) if short else [],
        [name for name in reach if reach[name] >= (len(ids) / 2 if short else most)],
    ]
    for tier in tiers:
        found = sorted((name for name in tier if name and reach.get(name)), key=lambda name: -reach[name])
        rivals = [name for name in found if reach[name] == reach[found[0]]]
        if any(not np.array_equal(matches[name], matches[found[0]]) for name in rivals):
            raise sheet.which("identifies an area", "id", [name for name in rivals if name in sheet.columns])
        if found:
            return found[0]
    raise InputError(
        f"No column of {sheet.name} holds the areas' ids, which look like {ids.iloc[0]}. Check that it is "
        "for the same kind of area and census year, or name the boundaries' area id column.",
        "id",
    )
