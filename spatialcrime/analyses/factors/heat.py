"""The incident heat map, with layers of places on top. Sensitive incidents never reach it."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from branca.utilities import image_to_url

from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.memo import remembered
from spatialcrime.question.counts import fine_records
from spatialcrime.question.crimes import ready_made
from spatialcrime.question.model_data import ModelData
from spatialcrime.text import plural
from spatialcrime.views.layers import AMOUNTS, Layer
from spatialcrime.views.maps import BARE, paint_state

PIXELS, BLUR_PIXELS = 520, 6
# Each color starts at this many times the density of incidents spread evenly over the city.
STEPS = (0.5, 1, 2, 4, 8, 16)
PLACE_COLORS = ("#0b5cad", "#0a7d4f", "#6a3d9a", "#1b1b1b")
MOST_PLACES = 20_000
_NO_POINTS = "A heat map needs incidents with coordinates, and these records have only their areas."


def place_layers(city: City) -> dict[str, str]:
    """Key -> label."""
    layers = [] if city.places is None else city.places["layer"].unique()
    return {layer: city.measures[layer].label if layer in city.measures else layer for layer in layers}


@remembered
def heat_state(data: ModelData, layers: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    """What to paint, and a line on what it leaves out."""
    city = data.city
    if ready_made(city, data.question.crimes):
        raise InputError(_NO_POINTS)
    rows = fine_records(city, data.question.selection, data.counts.spans, "longitude", "latitude")
    located, sensitive = rows[rows["longitude"].notna()], int(rows["weight"][rows["sensitive"]].sum())
    if rows["sensitive"].all():
        raise InputError("These records are sensitive, so they are never drawn as a heat map.")
    if not located["weight"].sum() > 0:
        raise InputError(_NO_POINTS)

    west, south, east, north = city.areas.total_bounds
    aspect = (east - west) * np.cos(np.radians((south + north) / 2)) / (north - south)
    shape = np.ceil(PIXELS * np.array([min(1 / aspect, 1), min(aspect, 1)])).astype(int)
    extent = [(south, north), (west, east)]
    counts = np.histogram2d(located["latitude"], located["longitude"], shape, extent, weights=located["weight"])[0]
    land_pixels = shape.prod() * sum(area.area for area in city.areas.geometry) / ((east - west) * (north - south))
    density = (
        scipy.ndimage.gaussian_filter(counts, BLUR_PIXELS, mode="constant") * land_pixels / located["weight"].sum()
    )
    colors = AMOUNTS[1:]
    palette = np.array([[0, 0, 0, 0], *([*bytes.fromhex(color[1:]), 215] for color in colors)], np.uint8)
    image = image_to_url(palette[np.searchsorted(STEPS, density[::-1], side="right")])

    size = len(city.areas)
    labels = [f"Under {STEPS[0]:g}×", *(f"{step:g}× or more" for step in STEPS)]
    layer = Layer("Density, against the city’s", [BARE, *colors], labels, np.zeros(size, int), [""] * size)
    state = paint_state(layer) | {
        "heat": {"image": image, "bounds": [[south, west], [north, east]]},
        "places": [_places(city, key, PLACE_COLORS[n % len(PLACE_COLORS)]) for n, key in enumerate(layers)],
    }
    note = f"Drawn from {plural(int(located['weight'].sum()), 'incident')} with coordinates."
    if sensitive:
        note += f" It leaves out {plural(sensitive, 'sensitive record')}, whose places are not kept."
    return state, note


def _places(city: City, layer: str, color: str) -> dict[str, Any]:
    assert city.places is not None
    points: pd.DataFrame = city.places.loc[city.places["layer"] == layer, ["latitude", "longitude"]]
    label = place_layers(city)[layer] + (f" (a sample of {MOST_PLACES:,})" if len(points) > MOST_PLACES else "")
    points = points.sample(min(len(points), MOST_PLACES), random_state=0)
    return {"label": label, "color": color, "points": points.round(5).to_numpy().tolist()}
