"""A whole view on the screen, laid out as its slides are."""

import streamlit as st

from spatialcrime.briefing import layout
from spatialcrime.briefing.layout import Block
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.map_widget import show_maps
from spatialcrime.views.view import View

_TILES_HEIGHT, _MAP_TITLE_HEIGHT = 90, 30


def show(view: View, name: str, height: int, slide: int | None = None) -> None:
    """All but its title and headline. A row takes about `height` pixels. A presentation shows one, as a `slide`."""
    with st.container():
        for line in layout.lead(view):
            text.paragraph(line, "lead")
        text.notices(view.warnings)
        beside = layout.tiles_beside_map(view)
        if view.tiles and not beside and not slide:
            text.figures(view.tiles)
            height -= _TILES_HEIGHT
    for number, row in enumerate(layout.rows_of(view)):
        if slide not in (None, number):
            continue
        for place, column in enumerate(st.columns([54, 46][: len(row)], gap="medium")):
            with column:
                if view.tiles and beside and (number, place) == (0, 1):
                    text.figures(view.tiles)
                if slide is not None and row[place].kind == layout.CHART:
                    _project_chart(row[place], is_alone=len(row) == 1)
                else:
                    _draw(view, row[place], f"{name}-{number}-{place}", height)
    text.paragraph(" ".join([*view.footnotes, view.dated_source]), "source")


def _project_chart(block: Block, is_alone: bool) -> None:
    """A picture scales with the screen, which a Plotly chart does not."""
    from spatialcrime.briefing.drawing.charts import chart_url

    st.html(f'<img alt="Chart" src="{chart_url(block.content, is_alone)}">')


def _draw(view: View, block: Block, key: str, height: int) -> None:
    if block.kind == layout.MAPS:
        show_maps(view.boundaries, key, block.content, height - _MAP_TITLE_HEIGHT * any(block.content))
    elif block.kind == layout.WORDS:
        text.bullets(block.content)
    elif block.kind == layout.CHART:
        text.chart(block.content, key)
    else:
        text.paragraph(block.content.name, "label")
        text.sheet(block.content.frame, block.content.decimals)
