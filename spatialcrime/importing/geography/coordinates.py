"""A table's coordinates -> longitude and latitude."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyproj import CRS, Proj, Transformer
from pyproj.aoi import AreaOfInterest
from pyproj.database import query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import CRSError, ProjError

from spatialcrime.city.city import UNPLACED
from spatialcrime.city.locating import METERS_PER_DEGREE, Locator
from spatialcrime.errors import AmbiguityError, InputError
from spatialcrime.importing.geography.boundaries import LONGITUDE_LATITUDE
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.numbers import read_numbers
from spatialcrime.importing.tables.sheet import Sheet

SAMPLE_POINTS, SAME_METERS = 300, 10
_BEFORE_AXIS, _AFTER_AXIS = r"(point|geo|map|coord(enada|onnee)?)?", r"(coord(inate)?(cd)?|koordinate)?"
_PAIRS = (
    ("shapex", "shapey"),
    (
        r"(longitude?|long?|lng|lae?ngengrad)(dd|wgs84|public|crd)?",
        r"(latitude?|latt?|breitengrad)(dd|wgs84|public|crd)?",
    ),
    (r".*longitude?", r".*latitude?"),
    (
        rf"{_BEFORE_AXIS}x{_AFTER_AXIS}|east(ing)?|rechtswert|ostwert",
        rf"{_BEFORE_AXIS}y{_AFTER_AXIS}|north(ing)?|hochwert|nordwert",
    ),
)
_POINT_TEXTS = (
    r"(?i)POINT\s*\(\s*(?P<x>-?[\d.]+)\s+(?P<y>-?[\d.]+)\s*\)",
    r"\(\s*(?P<y>-?\d+\.\d+)\s*,\s*(?P<x>-?\d+\.\d+)\s*\)",
)


@dataclass(frozen=True)
class Coordinates:
    x: np.ndarray
    y: np.ndarray
    """NaN where unknown, as is x."""
    columns: list[str]

    @property
    def projected(self) -> bool:
        sizes = np.hypot(self.x, self.y)
        return bool((sizes > 202).sum() > np.isfinite(sizes).sum() / 2)

    def in_degrees(self, system: CRS) -> tuple[np.ndarray, np.ndarray]:
        return Transformer.from_crs(system, LONGITUDE_LATITUDE, always_xy=True).transform(self.x, self.y)

    def sample(self) -> Coordinates:
        known = np.flatnonzero(np.isfinite(self.x))
        rows = known[:: max(len(known) // SAMPLE_POINTS, 1)]
        return Coordinates(self.x[rows], self.y[rows], self.columns)


def parse_crs(text: str | None) -> CRS | None:
    try:
        return CRS(text) if text else None
    except CRSError as error:
        raise InputError(f'"{text}" is not a known coordinate system. Write it like EPSG:2263.', "crs") from error


def read_coordinates(sheet: Sheet, sources: Sources) -> Coordinates | None:
    found = _as_written(sheet, sources)
    if found is None:
        return None
    # Records systems write 0,0 or -1,-1 for "unknown".
    missing = np.isnan(found.x) | np.isnan(found.y) | ((found.x == found.y) & np.isin(found.x, (0, -1)))
    return Coordinates(np.where(missing, np.nan, found.x), np.where(missing, np.nan, found.y), found.columns)


def find_system(name: str, points: Coordinates, locator: Locator) -> str:
    """The one coordinate system that puts the points inside the city. Systems that agree to a few meters are one."""
    points, fitting = points.sample(), []
    for about in query_crs_info(pj_types=PJType.PROJECTED_CRS, area_of_interest=AreaOfInterest(*locator.box)):
        code = f"{about.auth_name}:{about.code}"
        with suppress(ProjError):
            place = np.array(Proj(code)(points.x, points.y, inverse=True))
            if locator.in_reach(*place).mean() > 0.5:
                fitting.append(((locator(*place) != UNPLACED).mean(), code, about.name, place))
    best = max((share for share, *_ in fitting), default=0)
    choices: dict[str, str] = {}
    places: list[np.ndarray] = []
    # Departments nearly always use NAD83 or WGS 84, under its plainest name.
    for share, code, title, place in sorted(fitting, key=lambda fit: (-round(fit[0], 2), len(fit[2]))):
        is_new = all(np.median(np.abs(place - other).max(axis=0)) * METERS_PER_DEGREE > SAME_METERS for other in places)
        if is_new and share > max(0.5, 0.9 * best):
            choices[code], places = f"{title} ({code}): {share:.0%} inside", [*places, place]
    if len(choices) == 1:
        return next(iter(choices))
    advice = (
        f"These put them inside the city: {'; '.join(choices.values())}."
        if choices
        else "None that is known for this place puts them inside the city."
    )
    problem = f"{' and '.join(points.columns)} in {name} are not latitude and longitude."
    raise AmbiguityError(f"{problem} Name their coordinate system. {advice}", "crs", choices=choices)


def _as_written(sheet: Sheet, sources: Sources) -> Coordinates | None:
    if bool(sources.x) != bool(sources.y):
        raise InputError("Name both the X and the Y column.", "x", "y")
    given = [(sheet.named(sources.x), sheet.named(sources.y))] if sources.x and sources.y else []
    for pair in [*given, *((sheet.first(x), sheet.first(y)) for x, y in _PAIRS)]:
        if len(columns := list(filter(None, pair))) == 2:
            read = [read_numbers(sheet, column) for column in columns]
            for column, (_, unreadable) in zip(columns, read, strict=True):
                if unreadable.mean() > 0.5:
                    raise sheet.fault(column, unreadable, "is not a coordinate. Use decimal numbers.")
            if np.isfinite(read[0][0]).any():
                return Coordinates(read[0][0], read[1][0], columns)
    for column in sheet.columns:
        for pattern in _POINT_TEXTS:
            if sheet.cells[column].head(200).str.extract(pattern)["x"].notna().any():
                point = sheet[column].str.extract(pattern).apply(pd.to_numeric, errors="coerce")
                return Coordinates(point["x"].to_numpy(float), point["y"].to_numpy(float), [column])
    return None
