"""A whole view on the screen, laid out as its slides are."""

import streamlit as st

from spatialcrime.briefing import layout
from spatialcrime.briefing.layout import Block
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.map_widget import show_maps
from spatialcrime.views.view import View

_MAP_HEIGHT, _MAP_TITLE_HEIGHT = 470, 30


def show(view: View) -> None:
    """All but its title and headline."""
    with st.container():
        _remarks(view)
        if view.tiles and not layout.tiles_beside_map(view):
            text.figures(view.tiles)
    for number, row in enumerate(layout.rows_of(view)):
        for place, column in enumerate(st.columns([54, 46][: len(row)], gap="medium")):
            with column:
                if view.tiles and layout.tiles_beside_map(view) and (number, place) == (0, 1):
                    text.figures(view.tiles)
                _draw(view, row[place], f"open-{number}-{place}")
    _small_print(view)


def show_slide(view: View, number: int) -> None:
    """One row of it. A picture takes all the room under the headline, and the words keep to its side.

    presentation.css lays the parts out, and presentation.js shrinks words that would not fit.
    """
    row = next(iter(layout.rows_of(view)[number:]), [])
    picture = next((block for block in row if block.kind in (layout.MAPS, layout.CHART)), None)
    is_wide = picture is not None and len(row) == 1 and (picture.wide or picture.kind == layout.CHART)
    with st.container(key="slide-stacked" if is_wide else "slide-beside"):
        if picture:
            with st.container(key="slide-picture"):
                _project(view, picture, f"slide-{number}", is_wide)
        with st.container(key="slide-words"):
            _remarks(view)
            if view.tiles and not number:
                text.figures(view.tiles)
            for block in (other for other in row if other is not picture):
                _project(view, block, "slide-words", is_alone=False)
            _small_print(view)


def _remarks(view: View) -> None:
    for line in layout.lead(view):
        text.paragraph(line, "lead")
    text.notices(view.warnings)


def _small_print(view: View) -> None:
    text.paragraph(" ".join([*view.footnotes, view.dated_source]), "source")


def _project(view: View, block: Block, key: str, is_alone: bool) -> None:
    """A chart becomes a picture, which scales with the screen as a Plotly chart does not."""
    if block.kind == layout.CHART:
        from spatialcrime.briefing.drawing.charts import chart_url

        st.html(f'<img alt="Chart" src="{chart_url(block.content, is_alone)}">')
    else:
        _draw(view, block, key)


def _draw(view: View, block: Block, key: str) -> None:
    if block.kind == layout.MAPS:
        show_maps(view.boundaries, key, block.content, _MAP_HEIGHT - _MAP_TITLE_HEIGHT * any(block.content))
    elif block.kind == layout.WORDS:
        text.bullets(block.content)
    elif block.kind == layout.CHART:
        text.chart(block.content, key)
    else:
        text.paragraph(block.content.name, "label")
        text.sheet(block.content.frame, block.content.decimals)
