"""A year of trips -> the flows in each area, in each hour of the week."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.records import HOURS
from spatialcrime.city.routing import route
from spatialcrime.errors import InputError
from spatialcrime.memo import remembered

CHECK_INS, IN_OUT, SELF_LOOPS, PASSING = "check_ins", "in_out", "self_loops", "pass_through"
BORDER, TRANSIT = "border", "transit"


@dataclass(frozen=True, eq=False)
class Flows:
    """A sample is scaled up to all trips."""

    by_hour: dict[str, np.ndarray]
    """Each kind of flow, with a row per area and a column per hour."""
    by_activity: dict[str, np.ndarray]
    """The check-ins of each kind of activity."""
    journeys: pd.DataFrame
    """a, b, trips: between each pair of areas, in both directions."""
    paths: pd.DataFrame
    """a, b, trips: along each link of the graph."""
    trips: float
    routed: float
    """The share of the trips between two areas that have a path."""


@remembered
def flows_of(city: City, year: int, routing: str = BORDER) -> Flows:
    assert city.trips is not None
    assert city.trip_record
    if routing not in (BORDER, TRANSIT):
        raise InputError(f'Trips cannot be routed by "{routing}". Choose {BORDER} or {TRANSIT}.')
    if (links := city.borders if routing == BORDER else city.transit) is None:
        raise InputError(f"{city.name} has no transit lines. Add them on the Cities page, under Update.")
    rows, size = city.trips[city.trips["year"] == year], len(city.areas)
    origin, destination, hour = (rows[name].to_numpy(np.int64) for name in ("origin", "destination", "hour_of_week"))
    trips = rows["trips"].to_numpy() / city.trip_record.fraction

    def ends(area: np.ndarray, among: np.ndarray | bool) -> np.ndarray:
        return np.bincount((area - UNPLACED) * HOURS + hour, trips * among, (size + 1) * HOURS).reshape(-1, HOURS)[1:]

    stays, routes = origin == destination, route(size, links, origin, destination, trips, hour, HOURS)
    in_out, self_loops = ends(origin, ~stays) + ends(destination, ~stays), ends(origin, stays)
    kinds = [rows[column] for column in ("origin_activity", "destination_activity") if column in rows]
    by_activity = {
        name: ends(origin, (kinds[0] == name).to_numpy()) + ends(destination, (kinds[1] == name).to_numpy())
        for name in sorted({name for kind in kinds for name in kind.unique()})
    }
    between = ~stays & (origin != UNPLACED) & (destination != UNPLACED)
    one_way = sparse.csr_array((trips[between], (origin[between], destination[between])), (size, size))
    pairs = sparse.triu(one_way + one_way.T)
    journeys = pd.DataFrame({"a": pairs.row, "b": pairs.col, "trips": pairs.data})
    return Flows(
        {CHECK_INS: in_out + 2 * self_loops, IN_OUT: in_out, SELF_LOOPS: self_loops, PASSING: routes.through},
        by_activity,
        journeys,
        links[["a", "b"]].assign(trips=routes.loads),
        float(trips.sum()),
        routes.routed / max(journeys["trips"].sum(), 1),
    )
