"""Roads and water from the Census's TIGER/Line files, which come by county."""

from collections.abc import Iterable

from spatialcrime.errors import DownloadError
from spatialcrime.importing.downloads import geography, web
from spatialcrime.importing.sources import Sources

LAYERS = {"streets": "roads", "water": "areawater"}
"""By field of Sources."""


def with_roads_and_water(
    sources: Sources, fields: Iterable[str], counties: Iterable[str], year: int, report: web.StatusCallback
) -> tuple[Sources, list[str]]:
    """The sources with these fields filled, and a note on each that could not be. Maps work without them."""
    notes = []
    for field in fields:
        names = [f"tl_{year}_{county}_{LAYERS[field]}.zip" for county in counties]
        try:
            files = [geography.zipped(f"TIGER{year}/{LAYERS[field].upper()}", name, report) for name in names]
            sources = sources.over({field: files})
        except DownloadError as error:
            notes.append(f"The maps have no {field}; an update with the city’s Census place tries again. {error}")
    return sources, notes
