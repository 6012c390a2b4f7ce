"""A table on the screen -> one to calculate with."""

from collections.abc import Mapping

import pandas as pd

from spatialcrime.text import DASH

_NUMBER = r"[+-]?(?:0|[1-9][\d,]*)(?:\.\d+)?"
# As in 566, -4, +20%*, 1 to 4, -2 ± 1, 1.20 (1.05 to 1.37) and -16% (beyond chance).
_CELL = (
    rf"^(?:(?P<value>{_NUMBER})[%×]?|{DASH})?(?:(?:^| +\()(?P<low>{_NUMBER})%? to (?P<high>{_NUMBER})%?\)?)?"
    rf"(?: ± (?P<error>{_NUMBER}))?(?P<mark>\*| \(beyond chance\))?$"
)
_NAMES = ("ID", "Area", "Neighbor", "District", "Crime")


def for_spreadsheet(table: pd.DataFrame, ids: Mapping[str, str]) -> pd.DataFrame:
    """Numbers that are written out become numbers, and areas get their `ids`, which are by label."""
    columns: dict[str, pd.Series] = {}
    for place, (name, values) in enumerate(table.items()):
        is_text = place and name not in _NAMES and values.dtype.kind not in "fiub"
        columns |= _as_numbers(str(name), values) if is_text else {str(name): values}
        if name in ("Area", "Neighbor") and "ID" not in table:
            columns["ID" if name == "Area" else "Neighbor ID"] = values.map(ids)
    return pd.DataFrame(columns)


def _as_numbers(name: str, values: pd.Series) -> dict[str, pd.Series]:
    """A range gets a column for each limit, and a mark of significance one of its own."""
    text = values.astype(str).fillna("").str.replace("−", "-")
    if not text.str.match(_CELL).all() or not text.str.contains(r"\d").any():
        return {name: values}
    parts, unit = text.str.extract(_CELL), " (%)" if text.str.contains("%").any() else ""
    value, low, high, error = (pd.to_numeric(parts[part].str.replace(",", "")) for part in parts.columns[:4])
    found = {f"{name}{unit}": value} if value.notna().any() else {}
    if low.notna().any():
        found |= {f"{name}, low{unit}": low.fillna(value), f"{name}, high{unit}": high.fillna(value)}
    if error.notna().any():
        found[f"{name}, standard error"] = error
    found = {heading: own.astype("Int64") if not (own % 1).any() else own for heading, own in found.items()}
    if parts["mark"].notna().any():
        found[f"{name}, beyond chance"] = parts["mark"].notna().map({True: "yes", False: ""})
    return found


def to_csv(table: pd.DataFrame, source: str) -> bytes:
    """A CSV file for Excel: UTF-8 with its mark, and no cell that would run as a formula."""
    table = table.assign(Source=source)
    for column in table.select_dtypes(exclude="number"):
        table[column] = _as_text(table[column])
    return table.to_csv(index=False, header=list(_as_text(pd.Series(table.columns))), float_format="%.7g").encode(
        "utf-8-sig"
    )


def _as_text(values: pd.Series) -> pd.Series:
    return values.astype(str).str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
