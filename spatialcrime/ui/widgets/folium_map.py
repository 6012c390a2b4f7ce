"""The folium map. Boundaries load once by URL, and each repaint sends only colors and captions."""

import base64
import json
from typing import Any

import folium
from branca.element import MacroElement, Template


def base_map(scripts: list[str], styles: list[str], geometry_url: str, basemap: str | None, group: str) -> folium.Map:
    """Maps that share a `group` pan and zoom together."""
    base = folium.Map(tiles=None, prefer_canvas=True, zoom_snap=0.1, attribution_control=False)
    # folium's own lists point at CDNs, and one that cannot be reached blanks the map.
    base.glyphicons_css = ""
    base.default_js, base.default_css = [(url, url) for url in scripts], [(url, url) for url in styles]
    settings = _literal({"url": geometry_url, "basemap": basemap, "group": group})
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
