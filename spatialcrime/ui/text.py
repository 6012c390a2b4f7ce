"""Text on the page. It goes through HTML escaping, never Markdown, so names from data stay as written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape

import pandas as pd
import streamlit as st

from spatialcrime.errors import SpatialCrimeError
from spatialcrime.present.sentences import SIMULATED
from spatialcrime.present.tables import to_csv


def headline(text: str, detail: str, simulated: bool) -> None:
    badge = f'<span class="sc-badge">{SIMULATED}</span>' if simulated else ""
    st.html(f'<h1 class="sc-headline">{escape(text)}</h1><p class="sc-detail">{badge}{escape(detail)}</p>')


def paragraph(text: str, style: str = "plain") -> None:
    """`style` is plain, detail, title, notice or success."""
    role = ' role="alert"' if style == "notice" else ""
    st.html(f'<p class="sc-{style}"{role}>{escape(text)}</p>')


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


def download(table: pd.DataFrame, name: str, source: str) -> None:
    st.download_button(
        f"Download {name} (CSV)",
        lambda: to_csv(table, source),
        f"{name.replace(' ', '-')}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show the analyst's errors as a message in place of what was being drawn."""
    try:
        yield
    except SpatialCrimeError as error:
        paragraph(str(error), "notice")
