"""A fictional city generated from a seed. Its planted truth is what tests compare fits with."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from spatialcrime.city import details
from spatialcrime.city.city import COUNTED, JOBS, LAND, City, CrimeType, Measure, TripRecord
from spatialcrime.city.groups import suggest_groups
from spatialcrime.city.records import HOURS, hour_of_week
from spatialcrime.city.routing import route
from spatialcrime.city.street_names import with_street_names
from spatialcrime.importing.built_in.demo_map import DISTRICTS, DOWNTOWN, Geography, draw_geography, scatter
from spatialcrime.importing.built_in.demo_streets import draw_streets
from spatialcrime.importing.geography.boundaries import find_borders
from spatialcrime.importing.measures.census import named_measure
from spatialcrime.importing.measures.commuting import summarize_commuting
from spatialcrime.importing.trips.adding import with_pass_through
from spatialcrime.privacy.records import is_sensitive_type, without_sensitive_points

SEED = 7
YEARS = range(2020, 2026)
TIE_CUTOFF, RHO, TAU2 = 8, 0.9, 0.7
# Districts whose crime gains on the city's, or falls behind it, by this much a year on the log scale.
TRENDS = {"Docklands": 0.09, "Orchard Park": -0.09}
JOB_CENTERS = {"Downtown": 1.0, "University": 0.3, "Docklands": 0.25, "Westgate": 0.15}


@dataclass(frozen=True)
class PlantedCrime:
    per_year: int
    peak_hour: int
    slopes: dict[str, float]
    """Per standard deviation, on the log scale. The other measures have no effect."""
    follows_commuting: bool = False
    """Whether its area effects are tied by commuting above TIE_CUTOFF, as well as by borders."""
    per_trip: float = 0.0
    """How much each trip that passes through in a year raises an hour's share of its day, on the log scale."""


CRIMES = {
    "Assault": PlantedCrime(6500, 23, {"income": -0.25, "unemployment": 0.15, "liquor_outlets": 0.2}, True, 0.0007),
    "Burglary": PlantedCrime(4200, 13, {"income": -0.1, "vacancy": 0.25}),
    "Robbery": PlantedCrime(1800, 21, {"unemployment": 0.2, "liquor_outlets": 0.3}),
    "Theft": PlantedCrime(12000, 16, {"income": 0.1, "liquor_outlets": 0.25}, per_trip=0.001),
    "Vehicle theft": PlantedCrime(2400, 2, {"vacancy": 0.15}),
    "Homicide": PlantedCrime(70, 0, {"income": -0.4, "unemployment": 0.2}),
    "Domestic violence": PlantedCrime(1500, 20, {"income": -0.3, "unemployment": 0.15}, True),
}


# The shares of each value. The blank stands for the other types.
DETAILS = {
    "Weapon": (
        ("Gun", "Knife", "Other", "None"),
        {
            "Assault": (3, 2, 2, 3),
            "Robbery": (4, 2, 1, 3),
            "Homicide": (8, 1, 1, 0),
            "Domestic violence": (1, 1, 1, 7),
            "": (0, 0, 0, 1),
        },
    ),
    "Premises": (
        ("Street", "Home", "Store", "Bar"),
        {"Burglary": (0, 7, 2, 1), "Vehicle theft": (8, 2, 0, 0), "Domestic violence": (1, 9, 0, 0), "": (5, 2, 2, 1)},
    ),
}
UNSEEN_CRIMES, UNSEEN_MINUTES = ("Burglary", "Vehicle theft"), 180


def build(name: str) -> City:
    return simulate(name, SEED)[0]


def simulate(name: str, seed: int) -> tuple[City, dict[str, np.ndarray]]:
    """The city, and for each crime type its true mean counts, with a row per year and a column per area."""
    random = np.random.default_rng(seed)
    geography = draw_geography(random)
    distance = cdist(geography.centers, geography.centers)
    number = pd.Series(geography.district).groupby(geography.district).cumcount() + 1
    areas = gpd.GeoDataFrame(
        {
            "id": [f"{index:03}" for index in range(1, len(number) + 1)],
            "label": geography.district + " " + number.astype(str),
            "designation": geography.district + " " + number.astype(str),
            "district": geography.district,
        },
        geometry=geography.shapes.to_crs("EPSG:4326"),
    )
    borders = find_borders(areas)
    values = _measures(geography, distance, random)
    commuting = summarize_commuting(_commuters(geography, distance, values, random), len(areas), [])
    values["jobs"] = commuting.jobs

    strong = commuting.flows.query(f"commuters > {TIE_CUTOFF}")[["home", "work"]].to_numpy()
    roots = {False: _leroux_root(len(areas), borders.to_numpy())}
    roots[True] = _leroux_root(len(areas), np.concatenate([borders.to_numpy(), strong]))
    truth = {
        crime: _mean_counts(planted, values, geography, roots[planted.follows_commuting], random)
        for crime, planted in CRIMES.items()
    }
    incidents = pd.concat([_incidents(crime, means, random) for crime, means in truth.items()], ignore_index=True)
    incidents[["longitude", "latitude"]] = scatter(geography.shapes, incidents["area"].to_numpy(), random)
    incidents = incidents.assign(weight=np.int32(1), flagged=False, concerns=np.uint8(0), report=np.uint64(0))
    incidents = incidents.astype({"type": "category"})
    outlets = scatter(geography.shapes, np.repeat(values.index, values["liquor_outlets"].astype(int)), random)

    streets, water = draw_streets(geography)
    span = (pd.Timestamp(YEARS[0], 1, 1).date(), pd.Timestamp(YEARS[-1], 12, 31).date())
    crime_types = {crime: CrimeType(suggest_groups(crime)[-1:], is_sensitive_type(crime), (span,)) for crime in CRIMES}
    own = {
        "land_km2": LAND,
        "jobs": JOBS,
        "liquor_outlets": Measure("Liquor outlets", "outlets", skewed=True),
    }
    city = City(
        name=name,
        areas=areas,
        borders=borders,
        values=values,
        measures={column: own.get(column) or named_measure(column) for column in values},
        crime_types=crime_types,
        tally={crime: {COUNTED: int(count)} for crime, count in incidents["type"].value_counts().items()},
        incidents=without_sensitive_points(incidents, list(filter(is_sensitive_type, CRIMES))),
        commuting=commuting.flows,
        streets=streets,
        water=water,
        places=pd.DataFrame({"layer": "liquor_outlets", "longitude": outlets[:, 0], "latitude": outlets[:, 1]}),
        trips=(trips := _trips(values, distance, random)),
        trip_record=TripRecord.of_whole_years(trips),
        notes=["Everything about this city is simulated."],
        simulated=True,
    )
    return with_street_names(with_pass_through(_with_details(_following_trips(city, random), random))), truth


def _measures(geography: Geography, distance: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    size = len(distance)

    def patchy(reach_km: float) -> np.ndarray:
        return _standardized(
            np.exp(-((distance / reach_km) ** 2)) @ (random.normal(size=size) * geography.shapes.area**0.5)
        )

    def noise(sd: float) -> np.ndarray:
        return random.normal(0, sd, size)

    hardship = _standardized(patchy(2.2) + 0.9 * _closeness(geography, "Docklands", 4) * 3)
    nightlife = np.exp(-np.linalg.norm(geography.centers - DOWNTOWN, axis=1) / 1.5)
    return pd.DataFrame(
        {
            "land_km2": geography.shapes.area,
            "population": np.rint(1100 * np.exp(noise(0.3))),
            "income": np.round(62_000 * np.exp(-0.26 * hardship + noise(0.18)), -2),
            "unemployment": np.round(6.5 * np.exp(0.25 * hardship + noise(0.35)), 1),
            "vacancy": np.round(8 * np.exp(0.15 * hardship + 0.25 * patchy(1.2) + noise(0.3)), 1),
            "median_age": np.round(37 + 3 * patchy(2) + noise(3), 1),
            "diversity": np.round(0.7 / (1 + np.exp(-patchy(2.5) - noise(0.5))), 2),
            "liquor_outlets": random.poisson((0.9 + 6 * nightlife) * np.exp(noise(0.6))).astype(float),
        }
    )


def _closeness(geography: Geography, district: str, reach_km: float) -> np.ndarray:
    return np.exp(-((np.linalg.norm(geography.centers - DISTRICTS[district], axis=1) / reach_km) ** 2))


def _commuters(
    geography: Geography, distance: np.ndarray, values: pd.DataFrame, random: np.random.Generator
) -> pd.DataFrame:
    """A gravity model, drawn to the job centers."""
    centers = sum(size * _closeness(geography, district, 0.55) for district, size in JOB_CENTERS.items())
    pull = (0.012 + centers) * np.exp(random.normal(0, 0.8, len(distance))) * np.exp(-distance / 3.5)
    commuters = random.poisson(0.3 * values["population"].to_numpy()[:, None] * pull / pull.sum(axis=1, keepdims=True))
    home, work = commuters.nonzero()
    return pd.DataFrame({"home": home, "work": work, "commuters": commuters[home, work]})


def _leroux_root(size: int, pairs: np.ndarray) -> np.ndarray:
    adjacency = np.zeros((size, size))
    adjacency[pairs[:, 0], pairs[:, 1]] = adjacency[pairs[:, 1], pairs[:, 0]] = 1
    return np.linalg.cholesky((RHO * (np.diag(adjacency.sum(axis=1)) - adjacency) + (1 - RHO) * np.eye(size)) / TAU2)


def _mean_counts(
    planted: PlantedCrime,
    values: pd.DataFrame,
    geography: Geography,
    root: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    covariates = values.assign(liquor_outlets=np.log1p(values["liquor_outlets"]))
    log_risk = solve_triangular(root.T, random.normal(size=len(values)))
    log_risk += sum(slope * _standardized(covariates[name].to_numpy()) for name, slope in planted.slopes.items())
    trend = np.array([TRENDS.get(district, 0.0) for district in geography.district])
    years = (np.array(YEARS) - np.mean(YEARS))[:, None]
    means = (values["population"] + values["jobs"]).to_numpy() * np.exp(log_risk + trend * years)
    city_totals = planted.per_year * np.exp(random.normal(0, 0.06, years.shape))
    return means * city_totals / means.sum(axis=1, keepdims=True)


def _incidents(crime: str, means: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    year, area = np.divmod(np.repeat(np.arange(means.size), random.poisson(means).ravel()), means.shape[1])
    starts = (YEARS[0] - 1970 + np.arange(len(YEARS) + 1)).astype("datetime64[Y]").astype("datetime64[D]")
    summer = (random.vonmises(0.2, 0.2, len(area)) / (2 * np.pi) + 0.5) % 1
    day = starts[year] + (summer * np.diff(starts).astype(int)[year]).astype(int)
    clock = (random.vonmises(0, 0.8, len(area)) / (2 * np.pi) + CRIMES[crime].peak_hour / 24) % 1
    return pd.DataFrame(
        {"type": crime, "time": day + (clock * 86_400).astype("timedelta64[s]"), "area": area.astype("int32")}
    )


def _trips(values: pd.DataFrame, distance: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    """Three years of short trips, busiest at the weekday rush hours. Each is a habit, repeated through its year."""
    count, repeats = 150_000, 20
    activity = (values["population"] + values["jobs"] + 300 * values["liquor_outlets"]).to_numpy()
    pull = (np.outer(activity, activity) * np.exp(-distance / 1.5)).ravel()
    origin, destination = np.divmod(random.choice(len(pull), count, p=pull / pull.sum()), len(distance))
    day = random.integers(7, size=count)
    hour = np.where(
        day < 5,
        random.choice([8, 13, 17.5], count) + random.normal(0, 1.8, count),
        random.normal(15, 4, count),
    )
    trips = pd.DataFrame(
        {
            "origin": origin,
            "destination": destination,
            "year": random.choice(YEARS[-3:], count),
            "hour_of_week": day * 24 + hour.astype(int) % 24,
        }
    )
    return (trips.value_counts(sort=False) * repeats).reset_index(name="trips").astype("int32")


def _following_trips(city: City, random: np.random.Generator) -> City:
    """Some crimes get new hours, on the same days, that lean toward their area's passing trips."""
    assert city.incidents is not None
    assert city.trips is not None
    origin, destination, hour, trips = city.trips[["origin", "destination", "hour_of_week", "trips"]].to_numpy().T
    passing = route(len(city.areas), city.borders, origin, destination, trips / 3, hour, HOURS).through
    times = city.incidents["time"].to_numpy().copy()
    for crime, planted in CRIMES.items():
        rows = np.flatnonzero((city.incidents["type"] == crime) & bool(planted.per_trip))
        day, clock = np.divmod(hour_of_week(times[rows]), 24)
        leaning = planted.per_trip * passing.reshape(-1, 7, 24)[city.incidents["area"].to_numpy()[rows], day]
        leaning += 0.8 * np.cos(2 * np.pi * (np.arange(24) - planted.peak_hour) / 24)
        times[rows] += ((leaning + random.gumbel(size=leaning.shape)).argmax(axis=1) - clock).astype("timedelta64[h]")
    return replace(city, incidents=city.incidents.assign(time=times))


def _with_details(city: City, random: np.random.Generator) -> City:
    """Descriptive columns to filter by, and a window of time for the crimes that nobody sees happen."""
    assert city.incidents is not None
    types, columns = city.incidents["type"].cat, {}
    for heading, (values, shares) in DETAILS.items():
        edges = np.cumsum([shares.get(name, shares[""]) for name in types.categories], axis=1)[types.codes]
        codes = (random.random((len(edges), 1)) * edges[:, -1:] >= edges).sum(axis=1)
        columns[details.PREFIX + heading] = pd.Categorical.from_codes(codes, pd.Index(values, dtype=str))
    duration = random.exponential(UNSEEN_MINUTES, len(city.incidents)) * city.incidents["type"].isin(UNSEEN_CRIMES)
    return replace(city, incidents=city.incidents.assign(**columns, duration=duration.astype("int32")))


def _standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std(ddof=1)
