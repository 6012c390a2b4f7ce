"""The files that a city is built from, and the analyst's answers about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

File = str | Path


@dataclass(frozen=True)
class Sources:
    """Each field is the `spatialcrime import` option of the same name."""

    areas: File
    id: Sequence[str] = ()
    incidents: Sequence[File] = ()
    table: Sequence[File] = ()
    counts: Sequence[str] = ()
    commuting: Sequence[File] = ()
    districts: File | None = None
    points: Sequence[File] = ()
    date: str | None = None
    date_order: str | None = None
    type: str | None = None
    type_name: str | None = None
    weight: str | None = None
    sensitive: Sequence[str] = ()
    crs: str | None = None
    timezone: str | None = None
    place: str | None = None
    period: str | None = None
