"""Homicides in the 78 counties around St. Louis, 1988-93, from the copy that libpysal installs.

Source: Messner, Anselin, Hawkins, Deane, Tolnay and Baller (2000), An Atlas of the Spatial Patterning of
County-Level Homicide, 1960-1990.
"""

from dataclasses import replace
from datetime import date

import geopandas as gpd
import pandas as pd
from libpysal.examples import get_path

from spatialcrime.city.city import LAND, City, Measure
from spatialcrime.importing.build import build_city
from spatialcrime.importing.sources import Sources

YEARS = 6


def build(name: str) -> City:
    path = get_path("stl_hom.shp")
    city = build_city(name, Sources(path, id=["FIPS"], counts=["HC8893"], type_name="Homicide"))
    names = gpd.read_file(path).set_index("FIPS").loc[city.areas["id"]].reset_index()
    is_city = names["NAME"].str.endswith("City")
    return replace(
        city,
        areas=city.areas.assign(
            label=names["NAME"].where(is_city, names["NAME"] + " County") + ", " + names["STATE_NAME"],
            district=names["STATE_NAME"],
        ),
        values=pd.DataFrame(
            {
                "land_km2": city.values["land_km2"],
                # The source sums the population over the period's years.
                "population": city.values["PO8893"] / YEARS,
                "deprivation": city.values["RDAC90"],
                "police_spending": city.values["PE87"],
            }
        ),
        measures={
            "land_km2": LAND,
            "population": Measure("Residents", "population"),
            "deprivation": Measure("Resource deprivation index, 1990", "deprivation"),
            "police_spending": Measure("Police spending per resident, 1987", "policing"),
        },
        crime_types={
            "Homicide": replace(city.crime_types["Homicide"], spans=((date(1988, 1, 1), date(1993, 12, 31)),))
        },
        notes=["From Messner and others (2000), An Atlas of the Spatial Patterning of County-Level Homicide."],
    )
