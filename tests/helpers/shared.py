"""The real cities and reference answers, read in place from a `shared` folder beside the checkout."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import declare
from spatialcrime.engine.models.model import Covariate, Model
from spatialcrime.engine.models.priors import COMMUTING_STUDY_PRIORS, parse_priors
from spatialcrime.importing.sources import Sources

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA, REFERENCE = SHARED / "data", SHARED / "reference"
needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason="the real cities in ../shared are not here")


def files(pattern):
    return sorted(DATA.glob(pattern))


REAL_CITIES = {
    "DC": Sources(
        DATA / "dc/areas.zip",
        incidents=files("dc/incidents_*"),
        table=files("dc/acs_*"),
        commuting=files("dc/lodes_*"),
        districts=DATA / "dc/police_districts.geojson",
        points=[DATA / "dc/liquor_licenses.csv"],
        streets=DATA / "dc/tl_2018_11001_roads.zip",
        water=DATA / "dc/waterbodies.zip",
    ),
    "St. Louis": Sources(
        DATA / "st_louis/areas.zip",
        incidents=files("st_louis/incidents_*"),
        table=files("st_louis/acs_*"),
        commuting=files("st_louis/lodes_*"),
        crs="ESRI:102696",
    ),
    "Detroit": Sources(
        DATA / "detroit/areas_bg.geojson",
        table=[DATA / "detroit/acs_bg_2015.csv", DATA / "detroit/incidents_counts_bg.csv"],
        counts=["crime_freq"],
    ),
    "New York": Sources(DATA / "new_york/areas.zip", incidents=files("new_york/incidents_*"), type_name="Shooting"),
    "Chicago": Sources(
        DATA / "chicago/areas.zip", incidents=files("chicago/incidents_*"), table=files("chicago/acs_*")
    ),
    "Chicago with trips": Sources(
        DATA / "chicago/areas.zip",
        incidents=files("chicago/incidents_201[23]*"),
        table=files("chicago/acs_*"),
        trips=files("chicago/trips_divvy*"),
        stations=files("chicago/stations*"),
        transit=DATA / "chicago/transit_rail_lines.zip",
    ),
    "New York with trips": Sources(
        DATA / "new_york/areas.zip",
        incidents=files("new_york/incidents_*"),
        type_name="Shooting",
        table=files("new_york/acs_*"),
        trips=files("new_york/trips_*"),
        trip_sample=1000,
        transit=DATA / "new_york/transit_subway_lines.geojson",
    ),
    "Poland": Sources(
        DATA / "poland/areas.gpkg",
        table=[DATA / "poland/panel.csv", DATA / "poland/covariates_2006_2017.csv"],
        counts=["crimes_criminal", "crimes_economic", "crimes_road", "crimes_life_health", "crimes_property"],
    ),
}


def reference_areas(case):
    return pd.read_csv(REFERENCE / case / "areas.csv", dtype={"id": str}).set_index("id")


def reference_pairs(case, graph):
    return pd.read_csv(REFERENCE / case / f"{graph}.csv", dtype=str)


def reference_answer(case, name):
    return json.loads((REFERENCE / case / f"{name}.json").read_text())


def reference_points(case):
    return reference_areas(case)[["east", "north"]].to_numpy()


def reference_graph(case, graph):
    areas, pairs = reference_areas(case), reference_pairs(case, graph)
    return Graph.from_pairs(len(areas), np.column_stack([areas.index.get_indexer(pairs[end]) for end in "ab"]))


def reference_model(case, graph, key, family="poisson", covariates=None, priors=COMMUTING_STUDY_PRIORS):
    """`covariates` keeps only the first so many. The reference answers were made with these priors."""
    areas = reference_areas(case)
    exposure = areas["population"].to_numpy(float) if "population" in areas else np.ones(len(areas))
    names = areas.columns.difference(["y", "population", "east", "north"], sort=False)[:covariates]
    data = Model(
        counts=areas["y"].to_numpy(float),
        expected=exposure * areas["y"].sum() / exposure.sum(),
        covariates=tuple(Covariate(name, areas[name].to_numpy()) for name in names),
        terms=(),
        family=family,
    )
    return declare(key, data, reference_graph(case, graph), parse_priors(priors))
