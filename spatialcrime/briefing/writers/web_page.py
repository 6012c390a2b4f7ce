"""A handout as one HTML file whose maps work offline. It holds Leaflet and the dashboard's own map script."""

from pathlib import Path

from jinja2 import Environment
from xstatic.pkg import leaflet

from spatialcrime.briefing import layout
from spatialcrime.briefing.drawing.charts import chart_url
from spatialcrime.briefing.handout import METHODS, SUMMARY, Handout
from spatialcrime.paths import ASSETS


def write(handout: Handout) -> bytes:
    template = Environment(autoescape=True).from_string((ASSETS / "briefing.html").read_text(encoding="utf-8"))
    drawn = [view.boundaries for view in handout.views if view.maps]
    payload = {
        "styles": _joined(Path(leaflet.BASE_DIR, "leaflet.css"), ASSETS / "map.css"),
        "scripts": _joined(Path(leaflet.BASE_DIR, "leaflet.js"), ASSETS / "map.js", ASSETS / "streets.js"),
        "geometries": {own.digest: own.geometry for own in drawn} | {own.streets_digest: own.streets for own in drawn},
        "maps": [
            {
                "geometry": view.boundaries.digest,
                "streets": view.boundaries.streets_digest,
                "group": f"{number}",
                "state": state,
            }
            for number, view in enumerate(handout.views)
            for state in view.maps.values()
        ],
    }
    words = {"summary": SUMMARY, "methods": METHODS}
    return template.render(handout=handout, payload=payload, layout=layout, chart_url=chart_url, **words).encode()


def _joined(*paths: Path) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
