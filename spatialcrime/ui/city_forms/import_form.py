"""Adding or updating a city: what to read. `draft_review` takes it from there."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialcrime.city.city import City
from spatialcrime.city.records import DELETED, has_deleted
from spatialcrime.importing.archive import SUFFIX
from spatialcrime.importing.cities import draft_changes, draft_import
from spatialcrime.importing.downloads import geography
from spatialcrime.importing.downloads.recipes import recipes
from spatialcrime.importing.incidents.adding import Draft
from spatialcrime.importing.sources import Sources
from spatialcrime.ui.city_forms import city_actions, draft_review
from spatialcrime.ui.city_forms.draft_review import NEW
from spatialcrime.ui.city_forms.labels import LABELS, MORE_FILES, TRIPS
from spatialcrime.ui.widgets import text

_SHAPES = ["geojson", "json", "zip", "gpkg", "kml"]
_TABLES = ["csv", "gz", "zip", "txt", "tsv", "xlsx", "parquet", "geojson", "gpkg"]
_FILE, _CENSUS, _GRID, _PORTAL = "A file", "The Census", "A hexagon grid", "A police portal"
_EXTRAS = {
    "table": "A row per area, or per area and period: population, income, or counts of crime.",
    "commuting": "LODES origin-destination files, or home, work and commuters columns.",
    "points": "Points such as liquor licenses or vacant buildings. Each file becomes a count per area.",
}
_BACKGROUNDS = {
    "streets": "Centerlines, your own or TIGER’s. They are drawn on every map, and areas are named after them.",
    "water": "Rivers and lakes, as polygons. They are left unpainted on every map.",
}
_TRIP_COLUMNS = {
    "trip_date": "When a trip began.",
    "trip_count": "How many trips a row stands for, if more than one.",
    "activity": "A trip’s purpose, or a venue’s category.",
}


def add(is_shown: bool) -> None:
    form = city_actions.form_key(NEW)
    with _kept(NEW, is_shown):
        name, options = _new_city(form)
    if is_shown:
        draft_review.show(NEW, name, options, lambda sources, report: draft_import(name, sources, report))


def _kept(form: str, is_shown: bool) -> DeltaGenerator:
    """Under the page's other views a form is only hidden, since Streamlit drops uploads that are not drawn."""
    return st.container(key=f"{'shown' if is_shown else 'hidden'}-form-{form}")


def _new_city(form: str) -> tuple[str, dict[str, Any]]:
    _ready_made()
    st.subheader("Your own city", anchor=False)
    tip = "As it will appear in the sidebar and on handouts."
    name = st.columns(2, gap="large")[0].text_input("Name", placeholder="Springfield", key=f"{form}-name", help=tip)
    areas_column, incidents_column = st.columns(2, gap="large")
    with areas_column, st.container(border=True):
        options = _areas(form)
    with incidents_column, st.container(border=True):
        options |= _incidents(form)
    options |= _extras(form) | _trips(form)
    with st.expander("Or a full backup, or a copy for sharing"):
        tip = "A file from this page’s Export or remove view. The fields above are then ignored, but for the name."
        archive = st.file_uploader("Exported city", [SUFFIX], key=f"{form}-archive", help=tip)
    return name, {"archive": archive} if archive else options


def update(city: City, is_shown: bool) -> None:
    name = f"update-{city.name}"
    with _kept("update", is_shown):
        fetched, options = _fetched(city), _newer_files(city_actions.form_key(name))
    if is_shown:
        draft_review.show(name, city.name, options, partial(draft_changes, city), fetched, city.fingerprint)
        if has_deleted(city.tally):
            _restoring(city)


def _fetched(city: City) -> Draft | None:
    tip, fetched = "Downloads them from the city’s portal, and stores them at once unless any would be taken out.", None
    if "portal" in city.mapping and st.button(
        "Fetch the latest incidents", help=tip, type="primary", icon=":material/sync:"
    ):
        with city_actions.working() as report:
            fetched = draft_changes(city, Sources(), report)
        if fetched.deleted is None:
            city_actions.save(fetched.city, f"{city.name} is up to date. {fetched.changes}", show_check=True)
    return fetched


def _newer_files(form: str) -> dict[str, Any]:
    st.caption("Columns are read as last time. Records that are already here are replaced, not doubled.")
    incidents_column, census_column = st.columns(2, gap="large")
    with incidents_column, st.container(border=True):
        options = _incidents(form)
    with census_column, st.container(border=True):
        options |= _census(form, "Add Census measures and commuting", with_level=False)
    return options | _extras(form) | _trips(form)


def _restoring(city: City) -> None:
    st.subheader("Records taken out", anchor=False)
    st.caption(f"Earlier updates left some out as “{DELETED}”. The Data check counts them and lists their lines.")
    if st.button("Put them back", help="They are counted again, on every page."):
        with text.plain_errors(), city_actions.working() as report:
            draft = draft_changes(city, Sources(restore=True), report)
            city_actions.save(draft.city, draft.changes, show_check=True)


def _ready_made() -> None:
    st.subheader("Ready in one click", anchor=False)
    with st.container(horizontal=True):
        clicked = {
            key: recipe
            for key, recipe in recipes().items()
            if st.button(recipe.name, help=recipe.note, icon=":material/download:" if recipe.feed else None)
        }
    st.caption(
        "These download from the Census and the city’s portal. Arlington and Paterson then await your incident file."
    )
    for key, recipe in clicked.items():
        with text.plain_errors():
            name = draft_review.unused_name(recipe.name)
            with city_actions.working() as report:
                city = draft_import(name, Sources(recipe=key), report).city
            city_actions.save(city, f"Added {name}.", show_check=True)


def _areas(form: str) -> dict[str, Any]:
    tip = "The small areas that crime is counted in. The Census needs the internet; a grid needs only the incidents."
    source = st.radio("Areas come from", [_FILE, _CENSUS, _GRID], horizontal=True, key=f"{form}-areas", help=tip)
    if source == _CENSUS:
        return _census(form, "US place or county", with_level=True)
    options: dict[str, Any]
    if source == _FILE:
        tip = "Census areas or your own beats: GeoJSON, a zipped shapefile, GeoPackage or KML."
        options = {"areas": st.file_uploader(LABELS["areas"], _SHAPES, help=tip, key=f"{form}-boundaries")}
    else:
        tip = "For when there are no boundaries. The grid covers wherever the incidents are."
        options = {
            "hexagons": st.number_input("Width, in meters", 50, 100_000, None, 50, placeholder="Automatic", help=tip)
            or 0
        }
    return options | _census(f"{form}-extra", "Add Census measures and commuting (optional)", with_level=False)


def _census(form: str, label: str, with_level: bool) -> dict[str, Any]:
    tip = "Downloads income and the like, commuting, streets and water. Areas of your own get their share by land."
    place = st.text_input(label, placeholder="Detroit, MI", help=tip, key=f"{form}-place")
    if not (place or with_level):
        return {}
    with st.container(horizontal=True):
        tip = (
            "The last of the survey’s five years. Up to 2019 it is on the 2010 areas. Before 2021 it needs an API key."
        )
        options = {
            "census": place,
            "year": st.number_input(
                "Year", geography.FIRST_YEAR, 2100, geography.USUAL_YEAR, help=tip, key=f"{form}-year"
            ),
        }
        if with_level:
            tip = "Smaller areas show more detail, and have fewer incidents each."
            options["level"] = st.selectbox(
                "Level", list(geography.LEVELS), format_func=geography.LEVELS.__getitem__, help=tip
            )
    return options


def _incidents(form: str) -> dict[str, Any]:
    tip = "An export from your records system, or an open data portal, which needs the internet."
    if st.radio("Incidents come from", [_FILE, _PORTAL], horizontal=True, key=f"{form}-source", help=tip) == _FILE:
        tip = "A row per offense, with a date, a type and a place. Names and house numbers are never stored."
        files = st.file_uploader(LABELS["incidents"], _TABLES, True, f"{form}-incidents", tip)
        return {"incidents": files} | _complete_through(form)
    tip = "The address of a Socrata dataset, or of an ArcGIS layer such as .../FeatureServer/0."
    feed = st.text_input(LABELS["feed"], placeholder="https://", help=tip, key=f"{form}-feed").strip()
    since = st.date_input(
        "Since", None, "2000-01-01", "today", f"{form}-since", "By default, three full years back.", format="MM/DD/YYYY"
    )
    return {"feed": feed, "since": since and str(since)} | _complete_through(form)


def _complete_through(form: str) -> dict[str, Any]:
    tip = (
        "The last day that the export covers. Quiet days up to it count as zero, and later ones as unknown. "
        "If blank, it is worked out from the files. In an update without files, it dates the stored record."
    )
    label = "Complete through (optional)"
    return {
        "complete_through": st.date_input(label, None, "1950-01-01", "today", f"{form}-end", tip, format="MM/DD/YYYY")
    }


def _extras(form: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    with st.expander(MORE_FILES):
        columns = st.columns(2, gap="large")
        for number, (option, tip) in enumerate(_EXTRAS.items()):
            options[option] = columns[number % 2].file_uploader(LABELS[option], _TABLES, True, f"{form}-{option}", tip)
        tip = "Named boundaries, such as precincts, beats or neighborhoods. Each file is a layer on the maps."
        options["districts"] = columns[1].file_uploader(LABELS["districts"], _SHAPES, True, f"{form}-districts", tip)
        for column, (option, tip) in zip(columns, _BACKGROUNDS.items(), strict=True):
            options[option] = column.file_uploader(LABELS[option], _SHAPES, True, f"{form}-{option}", tip)
        tip = "If a table holds ready-made counts of crime, type each such column’s name and press Enter."
        options["counts"] = st.multiselect(
            LABELS["counts"], [], key=f"{form}-counts", help=tip, accept_new_options=True, placeholder="None"
        )
    return options


def _trips(form: str) -> dict[str, Any]:
    with st.expander(TRIPS):
        left, right = st.columns(2, gap="large")
        tips = {
            "trips": "Bike, taxi, scooter or transit trips with a start time and both ends, or check-ins. "
            "Only totals by area and hour of the week are stored, never a person’s or vehicle’s id.",
            "stations": "Needed if the trips name stations and have no coordinates.",
            "transit": "Rail or bus routes, as another way to route the trips.",
            "trip_sample": "Enter 1 if the files hold every trip. A blank keeps the number from an earlier import.",
        }
        about: dict[str, dict[str, Any]] = {name: {"key": f"{form}-{name}", "help": tip} for name, tip in tips.items()}
        return {
            "trips": left.file_uploader(LABELS["trips"], _TABLES, True, **about["trips"]),
            "stations": right.file_uploader(LABELS["stations"], _TABLES, True, **about["stations"]),
            "transit": left.file_uploader(LABELS["transit"], _SHAPES, **about["transit"]),
            "trip_sample": right.number_input(LABELS["trip_sample"], 1, None, None, **about["trip_sample"]),
        } | {
            option: place.text_input(LABELS[option], key=f"{form}-{option}", placeholder="Automatic", help=tip) or None
            for place, (option, tip) in zip(st.columns(3), _TRIP_COLUMNS.items(), strict=True)
        }
