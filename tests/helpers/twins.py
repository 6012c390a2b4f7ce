"""Two towns that differ only in where their sensitive records are, as far as the bands allow."""

from datetime import date

import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.initiatives import Initiative
from tests.helpers.town import IDS, SIDE, center
from tests.importing.test_trips import by_point, rides

INITIATIVE = Initiative("Patrols", date(2024, 3, 5), None, (shapely.Point(center(0)).buffer(0.002).wkt,), (IDS[0],))
# Every kind of view, with the options that it needs.
VIEWS = [
    *(("risk", {"layer": layer, "overlay": "spots", "area_id": IDS[0]}) for layer in ("observed", "residual")),
    *((kind, {}) for kind in ("factors", "heat", "spots", "trend", "change", "backtest", "screen", "commuting")),
    ("local", {"factor": "income", "model": "svc"}),
    ("local", {"factor": "income", "model": "gwpr"}),
    ("cutoffs", {"stops": [3, 6]}),
    ("models", {}),
    ("side", {"chosen": [{"crime": ["Assault"], "model": ["linear-lag"]}]}),
    *((kind, {"layer": layer}) for kind in ("districts", "compstat") for layer in ("Districts", "Beats")),
    ("change", {"comparison": "Year to date, against a year earlier"}),
    ("district", {}),
    ("district", {"district": "District 1"}),
    ("district", {"district": "Beat 2", "layer": "Beats"}),
    ("when", {"area": IDS[0]}),
    *((kind, {"district": "District 2"}) for kind in ("outlook", "outlook_record")),
    ("initiative", {"initiative": INITIATIVE.to_plain()}),
    ("flows", {"flow": "crime"}),
    ("mobility", {}),
    ("prediction", {"test_year": 2024, "day": "Monday", "shift": "Day, 7 AM to 3 PM", "tuned": False}),
]
KINDS = {
    ("Burglary", "FORCED ENTRY"): 1500,
    ("Battery", "SIMPLE"): 1100,
    ("Battery", "FAMILY MEMBER"): 330,
    ("Domestic assault", "SIMPLE"): 200,
    ("Rape", "COMPLETED"): 260,
}
ORDINARY_KINDS, MOVES = 2, 400


def band(counts):
    return np.digitize(counts, [1, *range(5, 500, 5)])


class Twins:
    """Each half of the town is a large district, and each column of areas a small beat."""

    def __init__(self, town):
        random, self.town = np.random.default_rng(0), town
        self.kind = np.repeat(range(len(KINDS)), list(KINDS.values()))
        minutes = random.integers(1096 * 1440, size=len(self.kind))
        self.times = pd.Timestamp("2022-01-01") + pd.to_timedelta(minutes, "min")
        risk = random.gamma(3, size=len(IDS))
        self.areas = [random.choice(len(IDS), len(self.kind), p=risk / risk.sum())]
        self.areas.append(self._moved(self.areas[0].copy(), random))

    def _moved(self, areas, random):
        moves, before = 0, self._bands(areas)
        while moves < MOVES:
            row, area = random.choice(np.flatnonzero(self.kind >= ORDINARY_KINDS)), random.integers(len(IDS))
            if area != areas[row] and area % SIDE // 3 == areas[row] % SIDE // 3:
                areas[row], area = area, areas[row]
                if np.array_equal(self._bands(areas), before):
                    moves += 1
                else:
                    areas[row] = area
        return areas

    def _bands(self, areas):
        """Of assaults, rapes and both, by quarter and year, in areas and beats."""
        counts, rows = np.zeros((2, 3, 4, SIDE, SIDE)), self.kind >= ORDINARY_KINDS
        cells = (self.kind == 4, self.times.year - 2022, self.times.quarter - 1, areas // SIDE, areas % SIDE)
        np.add.at(counts, tuple(np.asarray(index, int)[rows] for index in cells), 1)
        for axis in (0, 2, 3):
            counts = np.concatenate([counts, counts.sum(axis, keepdims=True)], axis)
        return band(counts)

    def rows(self, twin):
        """Sorted by area and then numbered, so that lines and case numbers would show where records were left out."""
        areas, (longitude, latitude) = self.areas[twin], center(self.areas[twin])
        rows = pd.DataFrame(np.array(list(KINDS))[self.kind], columns=["Offense", "Description"]).assign(
            Date=self.times,
            District=areas % SIDE // 3 + 1,
            Beat=areas % SIDE + 1,
            Longitude=longitude,
            Latitude=latitude,
            Weapon=np.resize(["GUN", "KNIFE", "NONE"], len(areas)),
            Block=[f"{row} {['OAK', 'ELM', 'ASH'][row % 3]} {area + 1}TH ST" for row, area in enumerate(areas)],
        )
        return rows.assign(area=areas).sort_values(["area", "Date"]).assign(ID=range(1, len(rows) + 1))

    def sources(self, twin):
        flows = pd.DataFrame({"home": IDS[:12], "work": IDS[20:32], "commuters": range(2, 14)})
        trips = self.town.write(by_point(rides(12_000, "2023-01-01", 731)), "trips.csv")
        return self.town.sources(self.rows(twin).drop(columns="area"), commuting=[flows], trips=trips)
