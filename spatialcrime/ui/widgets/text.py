"""Text on the page. It goes through HTML escaping, never Markdown, so names from data stay as written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialcrime.city.city import City
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.paths import ASSETS
from spatialcrime.question.question import Question
from spatialcrime.ui.widgets.exports import download_file
from spatialcrime.views.sentences import SIMULATED, crime_words
from spatialcrime.views.spreadsheet import for_spreadsheet, to_csv
from spatialcrime.views.view import Table


def headline(text: str, detail: str, simulated: bool, source: str = "") -> None:
    """A click on the detail opens the `source`."""
    line = (f'<span class="sc-badge">{SIMULATED}</span>' if simulated else "") + escape(detail)
    under = f'<p class="sc-detail">{line}</p>'
    if source:
        summary = f'<summary class="sc-detail">{line} <u>Details</u></summary>'
        under = f'<details class="sc-about">{summary}<p class="sc-source">{escape(source)}</p></details>'
    st.html(f'<h1 class="sc-headline">{escape(text)}</h1>{under}')


def section(title: str) -> DeltaGenerator:
    """A subheading. What is put in the container that it returns sits at its right."""
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    row.subheader(title, anchor=False)
    return row


def paragraph(text: str, style: str = "plain") -> None:
    """`style` is plain, detail, source, kicker, title, label, lead, verdict, notice or success."""
    role = ' role="alert"' if style == "notice" else ""
    st.html(f'<p class="sc-{style}"{role}>{escape(text)}</p>')


def notices(lines: Iterable[str]) -> None:
    for line in lines:
        paragraph(line, "notice")


def bullets(lines: Iterable[str], style: str = "plain") -> None:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    st.html(f'<ul class="sc-list sc-{style}">{items}</ul>')


def figures(items: Iterable[tuple[str, str, str]]) -> None:
    """Tiles of a label, a value and a remark."""
    tiles = (
        f"<div><span>{escape(label)}</span><b>{escape(value)}</b><span>{escape(remark)}</span></div>"
        for label, value, remark in items
    )
    st.html(f'<div class="sc-figures">{"".join(tiles)}</div>')


def table(frame: pd.DataFrame, decimals: int = 2, blank: str = "–") -> None:
    formats = {
        column: st.column_config.NumberColumn(format=f"%,.{decimals}f" if frame[column].dtype.kind == "f" else "%,d")
        for column in frame.select_dtypes("number")
    }
    st.dataframe(frame, hide_index=True, placeholder=blank, column_config=formats)


def sheet(frame: pd.DataFrame, decimals: Mapping[str, int] = {}, tips: Mapping[str, str] = {}) -> None:
    """Every row at once, with no cell cut short. `decimals` is for the columns that do not take two."""
    shown = Table("", frame, decimals)
    sides = ["number" if numeric else "text" for numeric in shown.numeric]
    heads = (
        f'<th class="{side}" title="{escape(tips.get(name, ""))}">{escape(name)}</th>'
        for side, name in zip(sides, frame, strict=True)
    )
    rows = (
        "".join(f'<td class="{side}">{escape(cell)}</td>' for side, cell in zip(sides, row, strict=True))
        for row in shown.cells
    )
    st.html(f'<div class="sc-sheet"><table><tr>{"".join(heads)}</tr><tr>{"</tr><tr>".join(rows)}</tr></table></div>')


def table_with_download(frame: pd.DataFrame, name: str, source: str, decimals: int = 2, blank: str = "–") -> None:
    table(frame, decimals, blank)
    download(frame, name, source)


def script(name: str) -> None:
    """Runs a file of the assets in the browser. It takes no room."""
    with st.container(key=f"script-{name}"):
        st.html(f"<script>{(ASSETS / f'{name}.js').read_text(encoding='utf-8')}</script>", unsafe_allow_javascript=True)


def chart(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key)


def chart_grid(figures: Sequence[go.Figure], key: str, per_row: int = 3) -> None:
    per_row = 2 if len(figures) == 4 else per_row
    for first in range(0, len(figures), per_row):
        for number, column in zip(range(first, len(figures)), st.columns(per_row, gap="medium"), strict=False):
            with column:
                chart(figures[number], f"{key}-{number}")


def download(table: pd.DataFrame, name: str, source: str) -> None:
    city, _ = st.session_state["asked"]

    def content() -> bytes:
        return to_csv(for_spreadsheet(table, dict(city.areas[["label", "id"]].to_numpy())), source)

    download_file(f"{name} (CSV)", re.sub(r"\W+", "-", name) + ".csv", content)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show the analyst's errors as a message in place of what was being drawn."""
    try:
        yield
    except SpatialCrimeError as error:
        paragraph(str(error), "notice")


@contextmanager
def or_headline(top: DeltaGenerator, city: City, question: Question, lack: str) -> Iterator[None]:
    """Around what a page's headline is made from. If that fails, `lack` is the headline, and the error goes on."""
    try:
        yield
    except SpatialCrimeError:
        with top:
            headline(f"{crime_words(question.selection)}: {lack}", city.name, city.simulated)
        raise


def plain_label(name: str) -> str:
    """A control's label is Markdown, so a heading from a file keeps only its letters and digits."""
    words = " ".join(re.findall(r"[^\W_]+", name))
    return words.capitalize() if words.isupper() or words.islower() else words
