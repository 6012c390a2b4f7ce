"""LODES origin-destination files -> commuters between areas, and jobs in each."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED
from spatialcrime.errors import InputError
from spatialcrime.importing.tables.ids import AreaIds, areas_reached, check_not_rounded, clean_ids
from spatialcrime.importing.tables.numbers import BLANKS, read_whole_numbers
from spatialcrime.importing.tables.readers import read_sheet
from spatialcrime.text import listed

_UNIT = r"(geocode|geoid|tract|bg|blockgroup|block|area|id)"
_COLUMNS = {
    "home": rf"h{_UNIT}|(home|residence|origin|from){_UNIT}?",
    "work": rf"w{_UNIT}|(work(place)?|destination|to){_UNIT}?",
    "commuters": r"s000|commuters|jobs|workers|flow|count|total",
}
_SEGMENTS = r"s[aei]0[123]"
# Of tracts, block groups and blocks, with and without a state's leading zero.
_CENSUS_DIGITS = (10, 11, 12, 14, 15)


@dataclass(frozen=True)
class Commuting:
    flows: pd.DataFrame
    """Between different areas of the city."""
    jobs: np.ndarray
    """Held by anyone in the files, wherever they live. NaN for an area that the files never mention."""
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    jobs_note: str = ""
    """Whose jobs the files lack."""


def read_commuting(paths: list[Path], ids: AreaIds) -> Commuting:
    files, notes, warnings, crosses_states = [], [], [], False
    for path in dict.fromkeys(path.resolve() for path in paths):
        sheet = read_sheet(path)
        found = {role: column for role, pattern in _COLUMNS.items() if (column := sheet.first(pattern))}
        if len(found) < len(_COLUMNS):
            raise InputError(
                f"{sheet.name} needs the columns h_geocode, w_geocode and S000 of LODES, or home, work and "
                f"commuters. Its columns are: {listed(sheet.columns)}."
            )
        for role, column in found.items():
            check_not_rounded(sheet, column)
            if (blank := sheet[column].str.fullmatch(BLANKS)).any():
                raise sheet.fault(column, blank, f"gives no {role}. Every row needs a home, a workplace and a count.")
        ends = {end: ids.containing(sheet[found[end]]) for end in ("home", "work")}
        counts = {"commuters": found["commuters"]} | {column.upper(): column for column in sheet.matching(_SEGMENTS)}
        files.append(pd.DataFrame(ends | {name: read_whole_numbers(sheet, column) for name, column in counts.items()}))
        reached = areas_reached(np.concatenate(list(ends.values())))
        if not reached:
            raise InputError(
                f"No place in {sheet.name} is one of the areas: it has ids like {sheet[found['home']].iloc[0]}, and "
                f"the areas have ids like {ids.ids.iloc[0]}. It must be for the same areas or smaller ones."
            )
        notes.append(f"{sheet.name}: matches {reached:,} of {len(ids.ids):,} areas.")
        crosses_states |= _may_cross_states(*(clean_ids(sheet[found[end]]) for end in ends))
        places = pd.concat([sheet[found[end]] for end in ends])
        warnings += ids.vintage_warning(sheet.name, places, np.concatenate(list(ends.values())))
    rows = pd.concat(files, join="inner")
    commuting = summarize_commuting(rows, len(ids.ids), notes)
    if commuting.flows.empty:
        raise InputError(f"Nobody in {listed(path.name for path in paths)} commutes between two of the areas.")
    comes_in = ((rows["home"] == UNPLACED) & (rows["work"] != UNPLACED)).any()
    return replace(commuting, warnings=warnings, jobs_note=_jobs_note(comes_in, crosses_states))


def _may_cross_states(homes: pd.Series, workplaces: pd.Series) -> bool:
    """False if these are census ids of one state each, as in LODES's main file without its aux file."""
    lengths = homes.str.len()
    if not (homes.str.isdecimal().all() and lengths.isin(_CENSUS_DIGITS).all()):
        return True
    return bool((homes.str[:2] != workplaces.str[:2]).any())


def _jobs_note(comes_in: bool, crosses_states: bool) -> str:
    absent = [*([] if comes_in else ["outside the city"]), *([] if crosses_states else ["other states"])]
    if not absent:
        return ""
    return (
        f"The commuting files have no workers from {' or '.join(absent)}, so jobs are undercounted and busy "
        "workplaces can look riskier than they are."
    )


def summarize_commuting(rows: pd.DataFrame, area_count: int, notes: list[str]) -> Commuting:
    flows = rows.groupby(["home", "work"], as_index=False).sum().astype("int32")
    jobs = flows.groupby("work")["commuters"].sum().reindex(range(area_count)).astype(float)
    jobs[jobs.isna() & jobs.index.isin(flows["home"])] = 0
    between = (flows["home"] != flows["work"]) & (flows["home"] != UNPLACED) & (flows["work"] != UNPLACED)
    return Commuting(flows[between & (flows["commuters"] > 0)], jobs.to_numpy(), notes)
