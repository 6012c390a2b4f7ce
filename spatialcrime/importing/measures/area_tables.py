"""Tables with a row per area -> measures and ready-made counts."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from spatialcrime.city.city import Measure
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import Boundaries
from spatialcrime.importing.measures import census
from spatialcrime.importing.measures.joining import Joined, join
from spatialcrime.importing.measures.periods import period_columns
from spatialcrime.importing.measures.wide import by_year
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.numbers import read_numbers, read_whole_numbers
from spatialcrime.importing.tables.readers import read_sheet
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.privacy.records import measures_sensitive_crime
from spatialcrime.text import listed, squash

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
_CODE_WORD = r"(?i)(^|_)(id|kod|nr)(_|$)"
# Boundary files with more columns than this carry whole census tables, of which only the population is kept.
MOST_BOUNDARY_COLUMNS = 60
MOST_CELLS = 2_000_000


@dataclass
class AreaTables:
    values: dict[str, np.ndarray] = field(default_factory=dict)
    measures: dict[str, Measure] = field(default_factory=dict)
    counts: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """Of all the tables, without their ids and periods."""
    headings: list[str] = field(default_factory=list)
    """As the files have them."""
    count_history: pd.DataFrame | None = None
    measure_history: pd.DataFrame | None = None

    def add(self, name: str, values: np.ndarray, measure: Measure, source: str) -> str:
        """A name that is taken, by different values, gets its source added. Returns the name."""
        taken = next((known for known in self.values if squash(known) == squash(name)), None)
        if taken and (merged := _merge(self.values[taken], values)) is not None:
            self.values[taken] = merged
            return taken
        if taken:
            name, measure = f"{name}_{source}", Measure(f"{name} ({source})", skewed=measure.skewed)
        elif any(known.label == measure.label for known in self.measures.values()):
            measure = replace(measure, label=f"{measure.label} ({name})")
        self.values[name], self.measures[name] = values, measure
        return name


def read_area_tables(sources: Sources, boundaries: Boundaries, continues_series: bool) -> AreaTables:
    """A table that `continues_series` is by period if it names one, even a single one."""
    size, tables = len(boundaries.areas), AreaTables()
    sheets = [read_sheet(Path(path)) for path in sources.table]
    own = Sheet(boundaries.attributes.name, boundaries.attributes.cells.drop(columns=boundaries.id_column))
    if sources.period and sheets and not continues_series and not any(sheet.named(sources.period) for sheet in sheets):
        raise missing_column(sources.period, "period", [column for sheet in sheets for column in sheet.columns])
    by_unit: dict[str, list[Joined]] = {}
    for sheet in sheets:
        joined = join(
            sheet, boundaries, list(sources.id), sources.period, continues_series or _in_series(sheet, sheets)
        )
        tables.warnings += joined.warnings
        tables.headings += sheet.columns
        joined, *_ = parts = by_year(joined, sources.counts)
        for part in parts:
            by_unit.setdefault("" if part.periods is None else part.periods.freqstr, []).append(part)
        if not any(cells.str.contains(r"\d").any() for part in parts for _, cells in part.sheet.cells.items()):
            tables.warnings.append(f"{sheet.name} has no numbers for these areas, so it adds nothing.")
        dates = "" if joined.periods is None else f", from {joined.periods.min()} to {joined.periods.max()}"
        tables.notes.append(f"{sheet.name}: {joined.key} matches {len(set(joined.areas)):,} of {size:,} areas{dates}.")
    tables.columns = [
        *(column for group in by_unit.values() for j in group for column in j.sheet.columns),
        *own.columns,
    ]
    undated = [(joined.sheet, joined.areas) for joined in by_unit.pop("", [])]
    for group in by_unit.values():
        _add_by_period(tables, group, sources, size)
    too_many = len(own.columns) > MOST_BOUNDARY_COLUMNS
    _collect(tables, [*undated, (own, np.arange(size))], sources, size, own if too_many else None)
    return tables


def missing_column(name: str, option: str, columns: list[str]) -> InputError:
    return InputError(f'No file has a column "{name}". The columns are: {listed(columns, 30)}.', option)


def _in_series(sheet: Sheet, sheets: list[Sheet]) -> bool:
    """Whether another file has mostly the same columns for another period, as a file for each year does."""
    dating = period_columns(sheet, None)
    own = set(sheet.columns)
    alike = [other for other in sheets if len(own & set(other.columns)) >= max(len(own) / 2, len(dating) + 2)]
    alike = [other for other in alike if period_columns(other, None) == dating]
    return len({tuple(other[column].iloc[0] for column in dating) for other in alike}) > 1


def _add_by_period(tables: AreaTables, group: list[Joined], sources: Sources, size: int) -> None:
    """Tables with one kind of period are read as one long table, with a row for every period and area."""
    periods = pd.PeriodIndex(sorted({period for joined in group for period in pd.unique(joined.periods)}))
    if len(periods) * size > MOST_CELLS:
        raise InputError(f"{group[0].sheet.name} has {len(periods):,} periods. The limit is {MOST_CELLS // size:,}.")
    long = AreaTables(notes=tables.notes)
    rows = [(joined.sheet, periods.get_indexer(joined.periods) * size + joined.areas) for joined in group]
    _collect(long, rows, sources, len(periods) * size)

    for name, values in long.values.items():
        latest = pd.DataFrame(values.reshape(-1, size)).ffill().iloc[-1].to_numpy()
        name = tables.add(name, latest, long.measures[name], group[0].sheet.name)
        tables.measure_history = pd.concat([tables.measure_history, _history({name: values}, periods, size).dropna()])
    if long.counts:
        tables.count_history = pd.concat([tables.count_history, _history(long.counts, periods, size)])


def _history(columns: dict[str, np.ndarray], periods: pd.PeriodIndex, size: int) -> pd.DataFrame:
    first, last = (edge.normalize().as_unit("s").repeat(size) for edge in (periods.start_time, periods.end_time))
    cells = pd.DataFrame({"start": first, "end": last, "area": np.tile(np.arange(size, dtype="int32"), len(periods))})
    return pd.concat([cells.assign(name=name, value=values) for name, values in columns.items()], ignore_index=True)


def _collect(
    tables: AreaTables, joined: list[tuple[Sheet, np.ndarray]], sources: Sources, size: int, bulky: Sheet | None = None
) -> None:
    """Each sheet comes with its rows' positions. Of the `bulky` one, only recognized measures are kept."""

    def spread(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return pd.Series(values, rows).reindex(range(size)).to_numpy()

    estimates: dict[str, np.ndarray] = {}
    plain = []
    for sheet, rows in joined:
        count_columns = {column for name in sources.counts if (column := sheet.named(name))}
        for column in sheet.columns:
            code = census.estimate_code(column, sheet.name)
            if column in count_columns:
                _gather(tables.counts, column, spread(read_whole_numbers(sheet, column), rows), sheet)
            elif code:
                _gather(estimates, code, spread(read_numbers(sheet, column)[0], rows), sheet)
            elif sheet is not bulky or _role(column):
                values = _measure_values(sheet, column, tables.notes)
                plain += [] if values is None else [(column, spread(values, rows), sheet.name)]

    for name, values in tables.counts.items():
        if np.isnan(values).all():
            raise InputError(f'The column of counts "{name}" is blank for every area.', "counts")
    derived, unnamed = census.derive({code: values for code, values in estimates.items() if np.isfinite(values).any()})
    for role, values in derived.items():
        if np.isfinite(values).any():
            tables.add(role, values, census.named_measure(role), "census")
    for name, values, source in [*((code, estimates[code], "census") for code in unnamed), *plain]:
        tables.add(name, values, _describe(name, values), source.partition(".")[0])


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
    """None for a column of words or codes, or one that would show a sensitive crime's counts."""
    if census.is_margin(column) or re.fullmatch(_BOOKKEEPING, squash(column)) or re.search(_CODE_WORD, column):
        return None
    values, unreadable = read_numbers(sheet, column)
    if np.isfinite(values).sum() <= unreadable.sum():
        return None
    if measures_sensitive_crime(column):
        notes.append(
            f"{sheet.name}: {column} looks like a sensitive crime, so it can come in only as a column of crime counts."
        )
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
