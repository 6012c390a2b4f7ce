"""A place that a question is about: the whole city, one district or one area."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import City, Span
from spatialcrime.city.districts.layers import command_layer, district_layers
from spatialcrime.city.districts.names import district_keys, with_digits
from spatialcrime.city.districts.shares import area_shares
from spatialcrime.errors import InputError
from spatialcrime.question.counts import fine_records, is_large
from spatialcrime.question.question import Selection
from spatialcrime.text import listed

WHOLE_CITY = "Whole city"


@dataclass(frozen=True)
class Place:
    name: str = WHOLE_CITY
    layer: str | None = None
    row: int | None = None
    """Among the layer's districts or, without a layer, among the areas. None for the whole city."""


def name_place(city: City, district: str | None = None, layer: str | None = None, area: str | None = None) -> Place:
    """A district goes by its name or number, in the commanders' layer or else any other. An area, by its id or name."""
    if area:
        names = city.areas[["id", "label", "designation"]].map(str.casefold)
        if not len(rows := np.flatnonzero((names == area.strip().casefold()).any(axis=1))):
            raise InputError(f'{city.name} has no area "{area}". Give its id or its name.')
        return Place(city.areas["label"][rows[0]], None, int(rows[0]))
    if not district or district.casefold() == WHOLE_CITY.casefold():
        return Place()
    first, words = command_layer(city, layer), _words(district)
    layers = {name: district_layers(city)[name]["name"] for name in [first, *([] if layer else district_layers(city))]}
    for key in (lambda names: names.str.casefold().to_numpy(), district_keys):
        for name, names in layers.items():
            rows = np.flatnonzero(key(names) == key(pd.Series([district.strip()]))[0])
            # "Ward 7" is not the Seventh District.
            if len(rows) == 1 and words <= _words(f"{names[rows[0]]} {name}"):
                return Place(names[rows[0]], name, int(rows[0]))
    raise InputError(f'{city.name} has no district "{district}". Choose from: {listed(layers[first], 30)}.')


def layer_for(city: City, place: Place, layer: str | None) -> str | None:
    """The district's own, or else the one asked for, or the commanders'. None if the city has no districts."""
    return command_layer(city, place.layer or layer) if district_layers(city) else None


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\b[^\W\d]+", with_digits(name))}


def records_in(
    city: City, selection: Selection, spans: tuple[Span, ...], place: Place, *columns: str
) -> tuple[pd.DataFrame, int]:
    """The place's `fine_records`. If it is small, also how many sensitive ones all such places leave out."""
    rows = fine_records(city, selection, spans, *columns, layer=place.layer)
    if place.row is None:
        return rows, 0
    large = is_large(city, place.layer)
    hidden = 0 if large[place.row] else max(int(rows["weight"][rows["area"] == len(large)].sum()), 0)
    return rows[rows["area"] == place.row], hidden


def areas_in(city: City, place: Place) -> np.ndarray:
    """Whether each area lies mostly in the place. One that holds most of none has those that it holds most of."""
    if place.layer is None:
        return np.array(city.areas.index == place.row) | (place.row is None)
    shares = area_shares(city, place.layer)[:, place.row]
    return (shares >= min(0.5, shares.max())) & (shares > 0)
