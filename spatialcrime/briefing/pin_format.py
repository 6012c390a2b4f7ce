"""A view as JSON, and back. Every later release must read what this one writes."""

import json
from collections.abc import Callable
from dataclasses import fields
from datetime import date
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.utils import PlotlyJSONEncoder

from spatialcrime.engine.fit import FAST, PYMC
from spatialcrime.errors import InputError
from spatialcrime.question.question import Question
from spatialcrime.views.disclosure import Disclosure
from spatialcrime.views.view import DrawnAreas, Recipe, Table, View

FORMAT_VERSION = 3
_TYPES = {"f": "float64", "i": "Int64", "u": "Int64"}


def to_json(view: View) -> bytes:
    plain = _fields(view) | {
        "recipe": _fields(view.recipe) | {"question": view.recipe.question.to_parameters()},
        "boundaries": {"ids": view.boundaries.ids, "geometry": view.boundaries.geometry},
        "disclosure": view.disclosure and _fields(view.disclosure),
        "charts": [plain_chart(chart) for chart in view.charts],
        "tables": [_fields(table) | {"frame": _plain_frame(table.frame)} for table in view.tables.values()],
    }
    return json.dumps({"format_version": FORMAT_VERSION, **plain}, cls=PlotlyJSONEncoder).encode()


def from_json(content: bytes) -> View:
    plain = json.loads(content)
    if (version := plain.pop("format_version")) > FORMAT_VERSION:
        raise InputError("It was pinned by a newer spatialcrime. Upgrade to open it.")
    if version == 1:
        # Only its source line names its engine.
        plain["recipe"]["engine"] = PYMC if " · by PyMC · " in plain["source"] else FAST
    if version < 3:
        del plain["unmasked_types"]
        plain["disclosure"] = None
    readers: dict[str, Callable[[Any], Any]] = {
        "recipe": lambda recipe: Recipe(**recipe | {"question": Question.from_parameters(recipe["question"])}),
        "boundaries": lambda boundaries: DrawnAreas(**boundaries),
        "disclosure": lambda disclosure: disclosure and Disclosure(**disclosure),
        "charts": lambda charts: [go.Figure(chart, skip_invalid=True) for chart in charts],
        "tables": lambda tables: {
            str(n): Table(**own | {"frame": _frame(own["frame"])}) for n, own in enumerate(tables)
        },
        "tiles": lambda tiles: [tuple(tile) for tile in tiles],
        "made": date.fromisoformat,
        "last_day": lambda day: day and date.fromisoformat(day),
    }
    return View(**plain | {name: read(plain[name]) for name, read in readers.items()})


def plain_chart(chart: go.Figure) -> dict[str, Any]:
    """A chart with lists of numbers, where Plotly's own JSON has packed bytes."""
    parts = {"data": [trace.to_plotly_json() for trace in chart.data], "layout": chart.layout.to_plotly_json()}
    return json.loads(json.dumps(parts, cls=PlotlyJSONEncoder))


def _fields(value: Any) -> dict[str, Any]:
    """A dataclass's fields, without the cached properties that `vars` would add."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _plain_frame(frame: pd.DataFrame) -> dict[str, Any]:
    columns = [
        {
            "name": str(name),
            "type": _TYPES.get(values.dtype.kind, "str"),
            "values": values.astype(object).where(values.notna(), None).tolist(),
        }
        for name, values in frame.items()
    ]
    rows = frame.index.tolist() if frame.index.dtype.kind == "i" else list(range(len(frame)))
    return {"index": rows, "columns": columns}


def _frame(plain: dict[str, Any]) -> pd.DataFrame:
    columns = {number: pd.array(c["values"], c["type"]) for number, c in enumerate(plain["columns"])}
    return pd.DataFrame(columns, plain["index"]).set_axis([c["name"] for c in plain["columns"]], axis=1)
