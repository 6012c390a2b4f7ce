"""A handout as a PDF. Its words reach the template as JSON, so none of them is ever read as markup."""

import json
import shutil
from pathlib import Path
from typing import Any

import matplotlib
import typst

from spatialcrime.briefing.drawing.charts import chart_picture, natural_height
from spatialcrime.briefing.drawing.maps import map_picture
from spatialcrime.briefing.handout import METHODS, SUMMARY, Handout
from spatialcrime.files import scratch_folder
from spatialcrime.paths import ASSETS
from spatialcrime.views.view import View

WIDTH, POINTS = 7.2, 8.0
"""Of the page's text, in inches, and of the text in pictures."""
# In inches: a poster's map and the most that it can be tall, a line of the sheet below, and the table beside it.
POSTER_MAP, POSTER_HEIGHT, POSTER_LINE, POSTER_TABLE = 4.2, 6.75, 0.19, 1.75


def write(handout: Handout) -> bytes:
    with scratch_folder() as folder:
        content = {
            "title": handout.title,
            "subtitle": handout.subtitle,
            "summary": SUMMARY,
            "methods": METHODS,
            "closing": handout.closing,
            "only_posters": all(view.is_poster for view in handout.views),
            "views": [_page(view, folder, number) for number, view in enumerate(handout.views)],
        }
        return typst.compile(
            str(shutil.copy(ASSETS / "briefing.typ", folder)),
            font_paths=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
            sys_inputs={"content": json.dumps(content)},
        )


def _page(view: View, folder: Path, number: int) -> dict[str, Any]:
    def stored(name: str, picture: bytes) -> str:
        (folder / f"{number}-{name}.png").write_bytes(picture)
        return f"/{number}-{name}.png"

    maps, count = [], len(view.maps)
    width, height = WIDTH / max(count, 1), 5.0 if count == 1 and len(view.printed_tables) < 2 else 4.2
    chart_sizes = [(WIDTH, natural_height(chart, POINTS + 1), POINTS) for chart in view.charts]
    if view.is_poster:
        lines = sum(len(table.frame) for table in view.printed_tables[1:]) + 2 * len(view.warnings)
        width, height = POSTER_MAP, max(POSTER_HEIGHT - POSTER_LINE * lines, 4.4)
        chart_sizes = [(WIDTH - POSTER_MAP, (height - POSTER_TABLE) / 2, POINTS - 1.5)] * len(view.charts)
    for place, (title, state) in enumerate(view.maps.items()):
        picture = map_picture(view.boundaries, state, width, height, POINTS - 0.75 * (count - 1 + view.is_poster))
        maps.append({"title": title, "file": stored(f"map-{place}", picture), "about": state["title"]})
    charts = [
        stored(f"chart-{place}", chart_picture(chart, *size))
        for place, (chart, size) in enumerate(zip(view.charts, chart_sizes, strict=True))
    ]
    tables = [
        {
            "name": table.name,
            "heads": table.heads,
            "numeric": table.numeric,
            "shares": table.lengths,
            "rows": table.cells,
        }
        for table in view.printed_tables
    ]
    words = ("title", "note", "headline", "provenance", "dated_source", "warnings", "findings", "tiles", "footnotes")
    return {name: getattr(view, name) for name in words} | {
        "is_poster": view.is_poster,
        "maps": maps,
        "map_width": width,
        "map_height": height,
        "charts": charts,
        "tables": tables,
    }
