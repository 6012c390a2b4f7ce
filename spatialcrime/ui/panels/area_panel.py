"""Beside the map: the ranked list of areas, or the figures of the one that was picked."""

from typing import Any

import pandas as pd
import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.results.result import Bar, Result
from spatialcrime.ui import address
from spatialcrime.ui.address import control_key
from spatialcrime.ui.widgets import text
from spatialcrime.views import finding, sentences, tables, ties, tiles

LIST_HEIGHT, HEADING_HEIGHT, ROW_HEIGHT = 337, 37, 30
_AREA, _FOUND = "area", "find"


def selected(city: City) -> int | None:
    rows = city.areas.index[city.areas["id"].isin(address.last_about(city.name).get(_AREA, []))]
    return int(rows[0]) if len(rows) else None


def selected_id(city: City) -> str | None:
    return None if (area := selected(city)) is None else city.areas["id"][area]


def select(city: City, area: int | None) -> None:
    address.put(city, _AREA, [city.areas["id"][area]] if area in city.areas.index else [])
    if area is None:
        address.put(city, _FOUND, [])


def finder(city: City) -> None:
    """Zooms the map to a name. An area is also chosen, as by a click."""
    key, names = control_key(city, "find"), finding.findable(city)

    def find() -> None:
        kind, _, name = (st.session_state[key] or "").partition(":")
        select(city, city.row_of(name) if kind == finding.AREA else None)
        address.put(city, _FOUND, filter(None, [st.session_state[key]]))

    st.session_state[key] = _found(city) if selected(city) is None else f"{finding.AREA}:{selected_id(city)}"
    st.selectbox(
        "Find an area, district or street",
        list(names),
        None,
        names.__getitem__,
        key,
        "Or click an area on the map.",
        on_change=find,
        placeholder="Type its name",
        filter_mode="contains",
    )


def with_found(city: City, state: dict[str, Any]) -> dict[str, Any]:
    """A map, on what the finder has found."""
    return finding.with_found(city, state, _found(city))


def _found(city: City) -> str | None:
    return next((key for key in address.last_about(city.name).get(_FOUND, []) if key in finding.findable(city)), None)


def ranked_list(city: City, areas: pd.DataFrame) -> None:
    if (highest := tables.highest_areas(areas)).empty:
        text.paragraph(sentences.NONE_HIGH)
        return
    columns = {
        "Area": st.column_config.TextColumn("Highest-risk areas", width=205, help="Click one to find it on the map."),
        "Relative risk": st.column_config.NumberColumn("Risk", format="%.1f×", width=50, help="Times the city’s rate."),
        "Observed": st.column_config.TextColumn(width=72, alignment="right", help="Incidents on record."),
    }
    table = highest[["Area", "Relative risk"]].assign(Observed=tables.observed_text(areas))
    pick_list(city, "ranked", table, columns)


def pick_list(city: City, name: str, table: pd.DataFrame, columns: dict[str, Any]) -> None:
    """Clicking a row selects the area that is its index."""

    def pick() -> None:
        for row, _ in st.session_state[name]["selection"]["cells"]:
            select(city, int(table.index[row]))

    st.dataframe(
        table,
        height=min(LIST_HEIGHT, HEADING_HEIGHT + ROW_HEIGHT * len(table)),
        row_height=ROW_HEIGHT,
        placeholder="–",
        hide_index=True,
        key=name,
        on_select=pick,
        selection_mode="single-cell",
        column_config=columns,
    )


def title(city: City, label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap=None):
        text.paragraph(label, "title")
        st.button("Close", icon=":material/close:", type="tertiary", on_click=select, args=(city, None))


def details(city: City, result: Result, areas: pd.DataFrame, area: int, bar: Bar) -> None:
    title(city, areas["label"][area])
    text.figures(tiles.of_area(result, areas, area))
    text.paragraph(tiles.area_sentence(result, areas, area, bar), "detail")
    neighbors = ties.neighbor_table(result, ties.of_city(city, result.neighbors.segment), area)
    st.dataframe(neighbors, height=115, row_height=26, hide_index=True)
    text.download(
        neighbors.assign(Area=areas["label"][area])[["Area", *neighbors]],
        "neighbors",
        sentences.full_provenance(result),
    )
