"""Areas as tables, and tables as text and JSON."""

import json
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.results.result import ABOVE, RATED
from spatialcrime.text import DASH

TOP_AREAS = 10
_AREA_COLUMNS = {
    "rank": "Rank",
    "label": "Area",
    "flag": "Class",
    "risk": "Relative risk",
    "risk_lower": "Risk, low",
    "risk_upper": "Risk, high",
    "chance_above": "Chance well above",
    "observed": "Observed",
    "fitted": "Fitted",
    "fitted_lower": "Fitted, low",
    "fitted_upper": "Fitted, high",
    "expected": "Expected",
    "residual": "Residual",
    "exposure": "Exposure",
    "note": "Note",
    "district": "District",
    "id": "ID",
}


def range_text(lower: float, upper: float, between: str = " to ") -> str:
    """A spreadsheet would turn "1-4" into a date."""
    return DASH if np.isnan(lower) else f"{lower:,.0f}" if lower == upper else f"{lower:,.0f}{between}{upper:,.0f}"


def count_text(table: pd.DataFrame, name: str) -> pd.Series:
    """Each count or range in words, from the columns `name`_lower and `name`_upper."""
    return pd.Series(
        list(map(range_text, table[f"{name}_lower"], table[f"{name}_upper"], strict=True)), table.index, str
    )


def count_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Numbers, unless any is a range."""
    lower, upper = table[f"{name}_lower"], table[f"{name}_upper"]
    return count_text(table, name) if (upper > lower).any() else lower.astype("Int64")


def observed_text(areas: pd.DataFrame) -> pd.Series:
    return count_text(areas, "observed")


def ranked_areas(areas: pd.DataFrame) -> pd.DataFrame:
    """Every area of `Result.flagged`, by rank. The index stays the area's."""
    ranked = areas.sort_values(["rank", "observed_estimate"], ascending=[True, False])
    rated = ranked["status"] == RATED
    ranked = ranked.assign(
        observed=count_column(ranked, "observed"),
        note=ranked["status"].where(~rated, np.where(ranked["filled_in"], "factor filled in", "")),
    )
    return ranked[list(_AREA_COLUMNS)].rename(columns=_AREA_COLUMNS)


def highest_areas(areas: pd.DataFrame) -> pd.DataFrame:
    """The rows of `ranked_areas` that are well above or, if none is, those whose counts are high too."""
    is_above = areas["flag"] == ABOVE
    return ranked_areas(areas[is_above if is_above.any() else areas["high_on_record"]])


def top_areas(areas: pd.DataFrame) -> pd.DataFrame:
    """The head of `highest_areas`, narrow enough to sit beside a map."""
    top = highest_areas(areas).head(TOP_AREAS)
    ranges = [f"{low:,.1f} to {high:,.1f}" for low, high in top[["Risk, low", "Risk, high"]].to_numpy()]
    return top[["Area", "Relative risk"]].assign(**{"Likely range": ranges, "Observed": top["Observed"]})


def changed_areas(areas: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """The areas whose class differs from the baseline's."""
    table = pd.DataFrame({"Area": areas["label"], "Border only": baseline["flag"], "Now": areas["flag"]})
    return table[areas["flag"] != baseline["flag"]].replace({"Border only": {"": "Neither"}, "Now": {"": "Neither"}})


def written(values: pd.Series, decimals: int) -> pd.Series:
    pattern = {"f": f"{{:z,.{decimals}f}}", "i": "{:,}"}.get(values.dtype.kind, "{}")
    return values.astype(object).map(pattern.format, na_action="ignore").astype(object).fillna(DASH)


def is_numeric(values: pd.Series) -> bool:
    """Whether a column holds numbers, even ones that are written out, such as "1 to 4" and "+12%"."""
    return values.dtype.kind in "fiu" or bool(
        values.astype(str).str.fullmatch(r"([-+−–\d,.%×±()*< ]|to|about|\(p)*").all()
    )


def paragraphs(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in blocks if lines).strip()


def to_plain(table: pd.DataFrame | pd.Series, orient: str = "index") -> Any:
    """A table for JSON: pandas writes NaN as null, which the json module would not."""
    return json.loads(table.to_json(orient=orient, double_precision=15))


def to_nested(table: pd.DataFrame) -> dict[str, Any]:
    """`to_plain`, for two levels of index."""
    return {label: to_plain(table.loc[label]) for label in table.index.unique(0)}
