"""A simulated metropolis of 7,000 areas and 8 million incidents, as files to import.

python -m benchmarks.metropolis FOLDER

Its commuters either go to 500 hubs or stay near home; there is a file for each.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyarrow import csv
from scipy.spatial import KDTree

from spatialcrime import Sources
from spatialcrime.importing.built_in.demo_map import PROJECTION, scatter

AREAS, INCIDENTS, HUBS, RADIUS_KM = 7000, 8_000_000, 500, 30
COMMUTERS_PER_RESIDENT = 0.4
REACH_KM = {"hubs": 12.0, "local": 0.8}
"""Each kind of commuting, and the distance over which a workplace's pull falls by a factor of e."""
CRIMES = {"Theft": 0.6, "Assault": 0.25, "Burglary": 0.1, "Robbery": 0.048, "Homicide": 0.002}
FIRST_DAY, DAYS = np.datetime64("2020-01-01"), 1827
SLOPES = {"income": -0.25, "unemployment": 0.15, "vacancy": 0.1}


@dataclass(frozen=True)
class Metropolis:
    shapes: gpd.GeoSeries
    """In kilometers."""
    table: pd.DataFrame
    """Each area's id, population and covariates."""
    share: np.ndarray
    """Each area's true share of the crime."""
    commuting: dict[str, pd.DataFrame]


def simulate(areas=AREAS, seed=0):
    random, outline = np.random.default_rng(seed), shapely.Point(0, 0).buffer(RADIUS_KM)
    # Denser toward the center.
    radius, angle = RADIUS_KM * random.random(areas) ** 0.7, random.uniform(0, 2 * np.pi, areas)
    centers = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]) * 0.99
    cells = shapely.voronoi_polygons(shapely.multipoints(centers), extend_to=outline, ordered=True)
    shapes = gpd.GeoSeries(shapely.intersection(shapely.get_parts(cells), outline), crs=PROJECTION)

    def patchy(neighbors):
        field = random.normal(size=areas)[KDTree(centers).query(centers, neighbors)[1]].mean(axis=1)
        return (field - field.mean()) / field.std()

    population = np.rint(1250 * random.lognormal(0, 0.3, areas))
    scores = {name: 0.8 * patchy(40) + 0.6 * random.normal(size=areas) for name in SLOPES}
    log_risk = sum(SLOPES[name] * score for name, score in scores.items())
    means = population * np.exp(log_risk + 0.4 * patchy(100) + 0.3 * patchy(7) + random.normal(0, 0.2, areas))
    table = pd.DataFrame(
        {
            "id": [f"A{number:05}" for number in range(areas)],
            "population": population.astype(int),
            "income": np.round(70_000 + 12_000 * scores["income"], -2),
            "unemployment": np.round(8 + 1.5 * scores["unemployment"], 1),
            "vacancy": np.round(10 + 2 * scores["vacancy"], 1),
        }
    )
    jobs = {"hubs": np.zeros(areas), "local": random.lognormal(0, 0.5, areas)}
    jobs["hubs"][random.choice(areas, min(HUBS, areas), replace=False)] = random.lognormal(0, 1, min(HUBS, areas))
    commuting = {kind: _commuters(centers, population, jobs[kind], REACH_KM[kind], random) for kind in REACH_KM}
    return Metropolis(shapes, table, means / means.sum(), commuting)


def _commuters(centers, population, jobs, reach_km, random):
    """A gravity model."""
    flows = []
    for home, center in enumerate(centers):
        pull = jobs * np.exp(-np.hypot(*(centers - center).T) / reach_km)
        commuters = random.poisson(COMMUTERS_PER_RESIDENT * population[home] * pull / pull.sum())
        work = np.flatnonzero(commuters)
        flows.append(np.column_stack([np.full(len(work), home), work, commuters[work]]))
    return pd.DataFrame(np.concatenate(flows), columns=["home", "work", "commuters"])


def write(folder, areas=AREAS, incidents=INCIDENTS):
    """Returns what `import_city` takes, for each kind of commuting."""
    folder, city, random = Path(folder), simulate(areas), np.random.default_rng(1)
    folder.mkdir(parents=True, exist_ok=True)
    ids = city.table["id"].to_numpy()
    gpd.GeoDataFrame({"id": ids}, geometry=city.shapes.to_crs("EPSG:4326")).to_file(folder / "areas.gpkg")
    city.table.to_csv(folder / "table.csv", index=False)
    for kind, flows in city.commuting.items():
        named = flows.assign(home=ids[flows["home"]], work=ids[flows["work"]])
        named.to_csv(folder / f"commuting_{kind}.csv", index=False)

    points = scatter(city.shapes, random.choice(areas, incidents, p=city.share), random).round(6)
    columns = {
        "id": np.arange(incidents),
        "date": FIRST_DAY + np.sort(random.integers(DAYS * 86_400, size=incidents)).astype("timedelta64[s]"),
        "offense": pa.array(list(CRIMES)).take(random.choice(len(CRIMES), incidents, p=list(CRIMES.values()))),
        "longitude": points[:, 0],
        "latitude": points[:, 1],
    }
    csv.write_csv(pa.table(columns), folder / "incidents.csv")
    return {kind: sources(folder, kind) for kind in REACH_KM}


def sources(folder, kind):
    """Of the files that `write` has left there."""
    return Sources(
        folder / "areas.gpkg",
        incidents=[folder / "incidents.csv"],
        table=[folder / "table.csv"],
        commuting=[folder / f"commuting_{kind}.csv"],
    )


if __name__ == "__main__":
    write(sys.argv[1])
