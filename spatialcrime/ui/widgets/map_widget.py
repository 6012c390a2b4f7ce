"""The live map: its boundaries load once from this machine, and each repaint sends only colors and captions."""

import base64
import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import folium
import numpy as np
import streamlit as st
import streamlit.components.v1 as components
from branca.element import MacroElement, Template
from streamlit_folium import st_folium
from xstatic.pkg import leaflet

from spatialcrime.city.city import City
from spatialcrime.disk_cache import trim
from spatialcrime.files import replace_file
from spatialcrime.paths import ASSETS, home
from spatialcrime.ui.server.gate import basemap
from spatialcrime.ui.widgets import text
from spatialcrime.views.maps import Bounds
from spatialcrime.views.view import DrawnAreas, boundaries_of

GEOMETRY_BYTES = 2**27
PAINTED = "map-is-painted"
_writing = threading.Lock()


def show_map(
    city: City | DrawnAreas,
    name: str,
    state: dict[str, Any],
    height: int,
    on_click: Callable[[int], None] | None = None,
    group: str = "",
    on_point: Callable[[float, float], None] | None = None,
) -> None:
    """A click gives `on_click` the area's row, or `on_point` the longitude and latitude."""
    boundaries = boundaries_of(city) if isinstance(city, City) else city
    leaflet_url, assets_url = _serve("leaflet", leaflet.BASE_DIR), _serve("assets", ASSETS)
    urls = {
        "url": _geometry_url(boundaries.digest, boundaries.geometry),
        "streetsUrl": boundaries.streets and _geometry_url(boundaries.streets_digest, boundaries.streets),
    }
    scripts = [leaflet_url + "leaflet.js", assets_url + "map.js", assets_url + "streets.js"]
    styles = [leaflet_url + "leaflet.css", assets_url + "map.css"]
    # st_folium ignores the height and parts of the script when it decides whether to rebuild.
    key = f"{name}-{height}-{boundaries.digest}{boundaries.streets_digest}"

    def report_click() -> None:
        if on_click and (clicked := st.session_state[key].get("last_active_drawing")):
            on_click(int(clicked["properties"]["area"]))
        if on_point and (point := st.session_state[key].get("last_clicked")):
            on_point(float(point["lng"]), float(point["lat"]))

    st_folium(
        base_map(scripts, styles, urls, basemap(), group),
        key=key,
        height=height,
        use_container_width=True,
        feature_group_to_add=paint(state),
        returned_objects=["last_active_drawing"] if on_click else ["last_clicked"] if on_point else [],
        on_change=report_click,
    )


def show_maps(
    city: City | DrawnAreas, group: str, states: Mapping[str, dict[str, Any]] | list[dict[str, Any]], height: int
) -> None:
    """Side by side, under their titles if they have any. They pan and zoom together."""
    panels = states.items() if isinstance(states, Mapping) else [("", state) for state in states]
    for number, (column, (title, state)) in enumerate(zip(st.columns(len(states)), panels, strict=True)):
        with column:
            if title:
                text.paragraph(title, "label")
            show_map(city, f"{group}-{number}", state, height, group=group)


def screen_bounds(key: str, maps: Mapping[str, dict[str, Any]]) -> Bounds | None:
    """What these maps are zoomed to, if they are. Call it in a fragment, which each zoom runs again."""
    signal = st.components.v2.component("zoom", js=(ASSETS / "zoom.js").read_text(encoding="utf-8"))
    known = st.session_state.get(key, {}).get("bounds")
    with st.container(key=f"hidden-{key}"):
        titles = [state["title"] for state in maps.values()]
        signal(key=key, data={"titles": titles, "bounds": known}, on_bounds_change=lambda: None)
    corners = np.array(known or [], float)
    return corners.tolist() if corners.shape == (2, 2) and (corners[0] < corners[1]).all() else None


def wait_for_map() -> None:
    """Ends a visitor's first run here, and runs the page again once the browser has painted its map.

    The browser stalls for over a second on its first chart, which would hold the map up.
    """
    if not st.session_state.get(PAINTED):
        signal = st.components.v2.component("painted", js=(ASSETS / "painted.js").read_text(encoding="utf-8"))
        signal(key="painted-signal", on_painted_change=lambda: st.session_state.update({PAINTED: True}))
        st.stop()


def _serve(name: str, folder: str | Path) -> str:
    """The folder's URL, as seen from inside the map's frame."""
    return f"../{components.declare_component(name, path=folder).name}/"


def _geometry_url(digest: str, content: str) -> str:
    path = home().absolute() / "cache" / "geometry" / f"{digest}.json"
    with _writing:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, content.encode())
        trim(path.parent, GEOMETRY_BYTES, path)
    return _serve("geometry", path.parent) + path.name


def base_map(
    scripts: list[str], styles: list[str], urls: dict[str, str], basemap: str | None, group: str
) -> folium.Map:
    """Maps that share a `group` pan and zoom together."""
    base = folium.Map(tiles=None, prefer_canvas=True, zoom_snap=0.1, attribution_control=False)
    # folium's own lists point at CDNs, and one that cannot be reached blanks the map.
    base.glyphicons_css = ""
    base.default_js, base.default_css = [(url, url) for url in scripts], [(url, url) for url in styles]
    settings = _literal({**urls, "basemap": basemap, "group": group})
    _Script("window.areaMap = createAreaMap({{ this._parent.get_name() }}, " + settings + ");").add_to(base)
    return base


def paint(state: dict[str, Any]) -> folium.FeatureGroup:
    group = folium.FeatureGroup()
    _Script(f"window.areaMap.paint({_literal(state)});").add_to(group)
    return group


class _Script(MacroElement):
    def __init__(self, code: str) -> None:
        super().__init__()
        self._template = Template("{% macro script(this, kwargs) %}" + code + "{% endmacro %}")


def _literal(value: object) -> str:
    """folium runs its output through Jinja again, and st_folium rewrites names in it. Base64 survives both."""
    encoded = base64.b64encode(json.dumps(value, separators=(",", ":")).encode()).decode()
    return f'JSON.parse(atob("{encoded}"))'
