"""The Cities page's control for each option of an import, and errors worded in those terms."""

from itertools import groupby

from spatialcrime.errors import SpatialCrimeError
from spatialcrime.text import joined

MORE_FILES, TRIPS = "More files: area tables, commuting, places, districts, streets", "Trips, for the Mobility page"
SAY_MORE = "Say more about the files"
_BY_SECTION = {
    "": {"areas": "Boundaries", "incidents": "Incident files", "feed": "Feed address"},
    MORE_FILES: {
        "table": "Area tables",
        "commuting": "Commuting",
        "points": "Places",
        "districts": "Districts",
        "streets": "Streets",
        "water": "Water",
        "counts": "Columns of crime counts",
    },
    TRIPS: {
        "trips": "Trip files",
        "stations": "Stations",
        "transit": "Transit lines",
        "trip_sample": "A sample of one trip in",
        "trip_date": "Start time column",
        "trip_count": "Count column",
        "activity": "Activity column",
    },
    SAY_MORE: {
        "type_name": "One crime type for every row",
        "date": "Date column",
        "crs": "Coordinate system",
        "timezone": "Time zone for UTC times",
        "x": "Longitude or X column",
        "y": "Latitude or Y column",
        "period": "A table’s period column",
        "id": "Area id column",
        "place": "Place incidents by their coordinates alone",
    },
}
LABELS = {option: label for labels in _BY_SECTION.values() for option, label in labels.items()}
SECTIONS = {option: section for section, labels in _BY_SECTION.items() for option in labels}


def with_controls(error: SpatialCrimeError, asked: str = "") -> str:
    """Its message, and where to mend it. The option that the page has just `asked` about is left out."""
    options = [option for option in error.options if option in LABELS and option != asked]
    places = [
        joined([f"“{LABELS[option]}”" for option in own]) + (f" under “{section}”" if section else "")
        for section, own in groupby(options, SECTIONS.get)
    ]
    return f"{error} See {', or '.join(places)}." if places else str(error)
