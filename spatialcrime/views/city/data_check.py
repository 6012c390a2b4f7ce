"""The data check in words, tables, a chart and a map."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from spatialcrime.city import checks
from spatialcrime.city.city import BY_MONTH, COUNTED, UNPLACED, City
from spatialcrime.city.records import NO_LOCATION, OUTSIDE, PILE
from spatialcrime.memo import remembered
from spatialcrime.privacy.records import is_sensitive
from spatialcrime.text import day, listed, period, plural
from spatialcrime.views.charts import INK, MORE, figure
from spatialcrime.views.city import sensitive
from spatialcrime.views.layers import Layer
from spatialcrime.views.maps import paint_state

MOSTLY, FEWEST_TO_WARN, MOST_DOTS = 0.5, 10, 3000
ABOUT_PILES = (
    "Many incidents share each of these points. That can be a busy store, or else headquarters or a geocoder’s "
    "fallback, which would make a false hot spot."
)
ABOUT_DELETIONS = (
    "The department seems to have deleted some stored records, so saving takes them out of every count. "
    "They can be put back later, under Update."
)


@remembered
def piles(city: City) -> pd.DataFrame:
    found, excluded = checks.piles(city), city.mapping.get("exclude", [])
    labels = [city.areas["label"][area] if area != UNPLACED else "Excluded" for area in found["area"]]
    rows = {"Point": found["point"], "Area": labels, "Incidents": found["incidents"], "Share, %": 100 * found["share"]}
    others = pd.DataFrame(
        {"Point": [point for point in excluded if point not in set(found["point"])], "Area": "Excluded"}
    )
    return pd.concat([pd.DataFrame(rows), others], ignore_index=True).astype({"Incidents": "Int64", "Share, %": float})


def findings(city: City) -> list[str]:
    found, unmapped = [*sensitive.unrecognized(city), *city.warnings], {}
    for name, outcomes in city.tally.items():
        lost = sum(outcomes.get(reason, 0) for reason in (NO_LOCATION, OUTSIDE, PILE))
        if lost >= FEWEST_TO_WARN and lost > MOSTLY * (lost + outcomes[COUNTED]):
            unmapped[name] = lost
    if unmapped:
        names = listed((f"{name} ({unmapped[name]:,})" for name in sorted(unmapped, key=lambda n: -unmapped[n])), 5)
        found.append(f"These have no location inside the city, in most or all of their records: {names}.")
    if gaps := checks.gaps(city):
        found.append(f"There is no data for {period(gaps[:8])}. Counts there are unknown, not zero.")
    if count := int((piles(city)["Area"] != "Excluded").sum()):
        largest = piles(city).query("Area != 'Excluded'").iloc[0]
        found.append(
            f"Incidents pile up on {plural(count, 'point')}. The largest, at {largest['Point']} in {largest['Area']}, "
            f"has {largest['Incidents']:,}."
        )
    return found


def deletions(city: City, rows: pd.DataFrame) -> pd.DataFrame:
    """Where each of these rows was read. A sensitive one shows nothing else, and comes last."""
    is_private = pd.Series(is_sensitive(rows, city.sensitive_types), rows.index)
    rows = pd.concat([rows[~is_private].sort_values("time"), rows[is_private].sort_values(["source", "line"])])
    is_by_month = rows["precision"] == BY_MONTH
    about = {
        "Crime type": rows["type"].astype(str),
        "Date": rows["time"].dt.date.map(day).mask(is_by_month, rows["time"].dt.strftime("%b %Y")),
        "Area": np.append(city.areas["label"], "None")[rows["area"]],
    }
    table = pd.DataFrame(about).mask(is_private, "hidden", axis=0)
    return table.assign(**{"Read from": rows["source"].astype(str), "Line": rows["line"]})


def monthly_chart(city: City) -> go.Figure | None:
    if (counts := checks.by_month(city)).empty:
        return None
    empty = counts[counts <= 0]
    traces = [
        go.Bar(x=counts.index, y=counts, marker_color=INK, hovertemplate="%{x|%b %Y}: %{y:,}<extra></extra>"),
        go.Scatter(x=empty.index, y=empty, mode="markers", marker={"color": MORE, "symbol": "x"}, hoverinfo="x"),
    ]
    return figure(traces, 190, {"showgrid": False}, {"tickformat": ",~r"}, "Incidents by month")


def preview(city: City) -> dict[str, Any]:
    """The areas, and a sample of the incidents. Sensitive ones have no coordinates, so they are never drawn."""
    size = len(city.areas)
    state = paint_state(Layer("Preview", ["#fbfbf8"], [plural(size, "area")], np.zeros(size, int), [""] * size))
    if city.incidents is None:
        return state
    rows = city.incidents[["latitude", "longitude", "area"]].dropna()
    rows = rows[np.isfinite(rows["latitude"])]
    rows = rows.sample(min(len(rows), MOST_DOTS), random_state=0).round(5)
    sides = (("Incidents (a sample)", INK, rows["area"] != UNPLACED), ("Left out", MORE, rows["area"] == UNPLACED))
    places = [
        {"label": label, "color": color, "points": rows[side].to_numpy()[:, :2].tolist()}
        for label, color, side in sides
    ]
    return state | {"places": [layer for layer in places if layer["points"]]}
