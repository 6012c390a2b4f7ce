"""Names for areas that people in the room will know."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.cities.boundaries import Boundaries, names_in
from spatialcrime.cities.city import City
from spatialcrime.cities.district_shares import area_shares, main_districts
from spatialcrime.cities.districts import district_layers

_DISTRICT_COLUMN = r"ntaname|neighbou?rhood(name)?|community|(police)?district|precinct|ward"


def with_names(city: City, boundaries: Boundaries, keep_names: bool) -> City:
    """Areas are named after the first layer of districts, or else the boundaries' own column."""
    districts = city.areas["district"] if keep_names else pd.Series("", city.areas.index)
    if layers := district_layers(city):
        name, first = next(iter(layers.items()))
        districts = districts.mask(
            districts == "", np.append(first["name"], "")[main_districts(area_shares(city, name))]
        )
    elif (column := boundaries.attributes.first(_DISTRICT_COLUMN)) and column != boundaries.id_column:
        districts = names_in(boundaries.attributes, column).set_axis(city.areas.index)
    return replace(city, areas=city.areas.assign(label=labels_of(boundaries, districts), district=districts))


def labels_of(boundaries: Boundaries, districts: pd.Series) -> pd.Series:
    ids, attributes = boundaries.areas["id"], boundaries.attributes
    if ids.str.fullmatch(r"\d{11,12}").all():
        tract = "tract " + ids.str[5:9].str.lstrip("0") + ("." + ids.str[9:11]).replace(".00", "")
        own = tract + ("-" + ids.str[11:]).replace("-", "")
    elif column := attributes.first(r"(area|beat)?name|namelsad\d*|label"):
        own = attributes[column].reset_index(drop=True)
        own = own.mask(own == "", ids)
    else:
        own = ("beat " if "beat" in boundaries.id_column.lower() else "area ") + ids
    labels = (districts + ", " + own).mask(districts == "", own.str[:1].str.upper() + own.str[1:])
    return labels.mask(labels.duplicated(keep=False), labels + " (" + ids + ")")
