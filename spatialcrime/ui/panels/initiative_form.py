"""A new initiative: its places, in one of four ways, and its dates. All but an upload is in the address."""

import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import streamlit as st

from spatialcrime.analyses.kinds import last_day
from spatialcrime.analyses.outlook import view as outlook
from spatialcrime.analyses.outlook.places import list_places
from spatialcrime.city import initiatives
from spatialcrime.city.city import City
from spatialcrime.city.initiatives import Initiative
from spatialcrime.files import scratch_folder
from spatialcrime.importing.geography.initiative_places import read_places
from spatialcrime.question.places import Place
from spatialcrime.question.question import Question
from spatialcrime.ui import address
from spatialcrime.ui.city_forms.draft_review import plain_file_name
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.widgets import controls, text

NEW = "A new initiative"
OUTLOOK, AREAS, DRAWN, UPLOADED = "outlook", "areas", "drawn", "file"
_SOURCES = {OUTLOOK: "Outlook’s places", AREAS: "Areas on the map", DRAWN: "A shape that I draw", UPLOADED: "A file"}
HINTS = {
    OUTLOOK: "",
    AREAS: "Click areas on the map. A second click takes one out.",
    DRAWN: "Click the shape’s corners on the map, in order.",
    UPLOADED: "Upload polygons, points, street segments or a table of area ids.",
}
_SAVED, _PICKED, _CORNERS = "initiative", "picked", "corner"
_FILES = ["geojson", "json", "zip", "gpkg", "kml", "csv", "txt", "xlsx"]
_EARLIEST, _LATEST = date(1990, 1, 1), date(2199, 12, 31)


def choose_saved(city: City) -> Initiative | None:
    """The latest, unless another or a new one is chosen."""
    if not (known := initiatives.stored(city.name)):
        return None
    names, tip = {name: name for name in reversed(known)} | {"": NEW}, "Saved ones are shared by all who use this city."
    return known.get(controls.choose_linked(city, _SAVED, "Initiative", names, next(iter(names)), tip, width=240))


def choose_source(city: City) -> str:
    tip = "Outlook’s are the twenty that it would have listed on the day before the start."
    return controls.choose_linked(city, "places", "Places", _SOURCES, OUTLOOK, tip, width=200)


def ask(run: PageRunner, question: Question, source: str) -> Initiative | None:
    """None until it has places."""
    city = run.city

    def ask_date(name: str, label: str, usual: date | None, tip: str) -> Any:
        link = address.linked_date(city, name, usual)
        value = link.value and min(max(link.value, _EARLIEST), _LATEST)
        return st.date_input(label, value, _EARLIEST, _LATEST, help=tip, format="MM/DD/YYYY", width=130, **link.control)

    tomorrow = (last_day(city, question.crimes) or date.today()) + timedelta(1)
    start = (
        ask_date("began", "Start", tomorrow, "After the record’s end, it says what drop could be detected.") or tomorrow
    )
    end = ask_date("ended", "End", None, "Leave it blank while the initiative goes on.")
    if not (places := _places(run, question, source, start))["shapes"]:
        return None
    return Initiative(NEW, start, end, crimes=question.crimes, filter=question.selection.filter, **places)


def _places(run: PageRunner, question: Question, source: str, start: date) -> dict[str, Any]:
    city = run.city
    if source == OUTLOOK:
        before = replace(question, start=None, end=start - timedelta(1))
        listed = run.need(list_places(before, Place(), outlook.HORIZON, outlook.TOP, None))
        return (
            initiatives.on_shapes(listed.places.geometry)
            if listed.side
            else initiatives.on_areas(city, listed.places["area"])
        )
    if source == UPLOADED:
        tip = "A point stands for 150 m around it, and a line for 40 m on each side."
        if not (
            file := st.file_uploader(
                "File of places", _FILES, key=address.control_key(city, "places-file"), help=tip, width=380
            )
        ):
            return initiatives.on_shapes([])
        with scratch_folder() as folder:
            (path := Path(folder, plain_file_name(file.name))).write_bytes(file.getvalue())
            return read_places(city, path)
    name = _PICKED if source == AREAS else _CORNERS
    st.button("Start over", on_click=address.put, args=(city, name, []), type="tertiary", icon=":material/undo:")
    if source == DRAWN:
        return initiatives.inside_corners(corners(city))
    return initiatives.on_areas(city, city.areas.index[city.areas["id"].isin(_listed(city, _PICKED))])


def _listed(city: City, name: str) -> list[str]:
    return address.last_about(city.name).get(name, [])


def corners(city: City) -> list[list[float]]:
    matches = (re.fullmatch(r"(-?\d{1,3}\.\d+),(-?\d\d?\.\d+)", text) for text in _listed(city, _CORNERS))
    return [[float(match[1]), float(match[2])] for match in matches if match]


def clicks(city: City, source: str | None) -> dict[str, Any]:
    """What a click on the map does, as arguments of `show_map`."""

    def toggle(area: int) -> None:
        address.put(city, _PICKED, sorted(set(_listed(city, _PICKED)) ^ {city.areas["id"][area]}))

    def add_corner(longitude: float, latitude: float) -> None:
        address.put(city, _CORNERS, [*_listed(city, _CORNERS), f"{longitude:.5f},{latitude:.5f}"])

    return {"on_click": toggle} if source == AREAS else {"on_point": add_corner} if source == DRAWN else {}


def save_button(city: City, draft: Initiative) -> None:
    tip = "Keeps it with the city, for this crime. It then joins the briefing and its district’s page."
    with st.popover("Save it", type="primary", help=tip), st.form("save-initiative", border=False), text.plain_errors():
        name = st.text_input("Name", max_chars=initiatives.LONGEST_NAME, placeholder="Summer foot patrols", help=tip)
        if st.form_submit_button("Save the initiative", type="primary"):
            initiatives.add(city.name, saved := replace(draft, name=" ".join(name.split())))
            address.put(city, _SAVED, [saved.name])
            st.rerun()


def remove_button(city: City, saved: Initiative) -> None:
    with st.popover("Remove", type="tertiary", icon=":material/delete:", help="Its pins stay."), text.plain_errors():
        if st.button("Remove this initiative", help="For everyone. It cannot be undone."):
            initiatives.remove(city.name, saved.name)
            address.reset(city, _SAVED)
            st.rerun()
