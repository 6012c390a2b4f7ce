"""Tables with a row per area -> measures and ready-made counts."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialcrime.cities import census
from spatialcrime.cities.boundaries import Boundaries
from spatialcrime.cities.city import Measure
from spatialcrime.cities.joining import join
from spatialcrime.cities.numbers import read_numbers, read_whole_numbers
from spatialcrime.cities.offenses import HIDDEN, is_sensitive
from spatialcrime.cities.sheet import Sheet, listed, read_sheet, squash
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError

_ROLES = {
    "population": r"(total|tot)?pop(ulation)?(total)?([012]0|(19|20)\d\d)?|residents|p0010001",
    "income": r"(median|med)?(household|hh)?income",
    "unemployment": r"unemp(loyment|loyed)?(rate|pct|\d\d)?",
    "poverty": r"(fraction|pct|percent)?pov(erty)?(rate|pct|\d\d)?",
    "bachelors": r"(pct|percent)?bachelors",
    "vacancy": r"(fraction|pct|percent)vacant(housing)?|vacancy(rate)?",
    "median_age": r"med(ian)?age",
}
# Numbers that name or locate an area instead of measuring it.
_BOOKKEEPING = (
    r"(aff)?geo(id|code).*|(object|f|o|global|poly|gis|area)?id(og|\d)?|.*(fips(no)?|code)|name.*|state|county"
    r"|(state|county|place|class|cousub)fp\d*|(tract|blkgrp|block|puma|zcta5|ua)ce\d*"
    r"|tract|blockgroup|blkgrp|shape.*|a(rea)?(land|water)\d*|intptl.*|east|north|x|y|lat(itude)?|lon(gitude)?|moe"
    r"|ct(label|\d+)|boroct\d+|puma|commarean?|ward|district|precinct|beat|zip"
)
# Boundary files with more columns than this carry whole census tables, of which only the population is kept.
MOST_BOUNDARY_COLUMNS = 60


@dataclass
class AreaTables:
    values: dict[str, np.ndarray] = field(default_factory=dict)
    measures: dict[str, Measure] = field(default_factory=dict)
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, values: np.ndarray, measure: Measure, source: str) -> None:
        """A name that is taken, by different values, gets its source added."""
        taken = next((known for known in self.values if squash(known) == squash(name)), None)
        if taken and (merged := _merge(self.values[taken], values)) is not None:
            self.values[taken] = merged
            return
        if taken:
            name, measure = f"{name}_{source}", Measure(f"{name} ({source})", skewed=measure.skewed)
        elif any(known.label == measure.label for known in self.measures.values()):
            measure = replace(measure, label=f"{measure.label} ({name})")
        self.values[name], self.measures[name] = values, measure


def read_area_tables(sources: Sources, boundaries: Boundaries) -> AreaTables:
    size, tables = len(boundaries.areas), AreaTables()
    joined = []
    for path in sources.table:
        sheet, rows, key = join(read_sheet(Path(path)), boundaries, list(sources.id))
        tables.notes.append(f"{sheet.name}: {key} matches {len(rows):,} of {size:,} areas.")
        joined.append((sheet, rows))
    own = boundaries.attributes
    joined.append((Sheet(own.name, own.cells.drop(columns=boundaries.id_column)), np.arange(size)))

    def per_area(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return pd.Series(values, rows).reindex(range(size)).to_numpy()

    estimates: dict[str, np.ndarray] = {}
    plain = []
    for sheet, rows in joined:
        is_own = sheet is joined[-1][0]
        count_columns = {column for name in sources.counts if (column := sheet.named(name))}
        for column in sheet.columns:
            code = census.estimate_code(column, sheet.name)
            if column in count_columns:
                _gather(tables.counts, column, per_area(read_whole_numbers(sheet, column), rows), sheet)
            elif code:
                _gather(estimates, code, per_area(read_numbers(sheet, column)[0], rows), sheet)
            elif not (is_own and len(sheet.columns) > MOST_BOUNDARY_COLUMNS and not _role(column)):
                values = _measure_values(sheet, column, tables.notes)
                plain += [] if values is None else [(column, per_area(values, rows), sheet.name)]
    for name in sources.counts:
        if not any(sheet.named(name) for sheet, _ in joined):
            columns = [column for sheet, _ in joined for column in sheet.columns]
            raise InputError(f'No table has a column "{name}" (--counts). The columns are: {listed(columns, 30)}.')

    derived, unnamed = census.derive(estimates)
    for role, values in derived.items():
        tables.add(role, values, census.named_measure(role), "census")
    for name, values, source in [*((code, estimates[code], "census") for code in unnamed), *plain]:
        tables.add(name, values, _describe(name, values), source.partition(".")[0])
    return tables


def _role(column: str) -> str | None:
    # Two numbers are an age band, as in pop_20_64, and not a year.
    if len(re.findall(r"\d+", column)) > 1:
        return None
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, squash(column))), None)


def _describe(column: str, values: np.ndarray) -> Measure:
    role = _role(column)
    if role is None:
        return Measure(column)
    measure = census.named_measure(role)
    # A fraction or a standardized score is not in percent or dollars.
    in_unit = np.nanmin(values) >= 0 and np.nanmax(values) > 1
    return measure if in_unit else replace(measure, unit="")


def _measure_values(sheet: Sheet, column: str, notes: list[str]) -> np.ndarray | None:
    """None for a column of words or codes, or one that would get around masking."""
    if census.is_margin(column) or re.fullmatch(_BOOKKEEPING, squash(column)):
        return None
    values, unreadable = read_numbers(sheet, column)
    if np.isfinite(values).sum() <= unreadable.sum():
        return None
    if is_sensitive(column) and not (values % 1 > 0).any() and np.isin(values, HIDDEN).any():
        notes.append(f"{sheet.name}: {column} is left out, as it looks like small counts of a sensitive crime.")
        return None
    if unreadable.any():
        notes.append(
            str(sheet.fault(column, unreadable, f"is not a number. {unreadable.sum()} such cells are left blank."))
        )
    return values


def _merge(known: np.ndarray, new: np.ndarray) -> np.ndarray | None:
    """None if they disagree about an area."""
    both = np.isfinite(known) & np.isfinite(new)
    return np.fmax(known, new) if np.allclose(known[both], new[both]) else None


def _gather(columns: dict[str, np.ndarray], name: str, values: np.ndarray, sheet: Sheet) -> None:
    merged = _merge(columns.get(name, values), values)
    if merged is None:
        raise InputError(f"{sheet.name} and an earlier table give different values for {name}. Use one of them.")
    columns[name] = merged
