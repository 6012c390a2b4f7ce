"""The data check of a stored city or a draft."""

from collections.abc import Callable

import streamlit as st

from spatialcrime.city import checks
from spatialcrime.city.city import City
from spatialcrime.ui.widgets import exports, text
from spatialcrime.views.city import data_check, summary
from spatialcrime.views.spreadsheet import to_csv


def show(city: City, exclude: Callable[[list[str]], None] | None) -> None:
    """`exclude` receives the points to leave out. None means that the city cannot be changed."""
    source = summary.source(city)
    text.notices(found := data_check.findings(city))
    if not found and city.crime_types:
        text.paragraph(
            "Nothing stands out: no gap in the dates, pile of incidents or mismatched census year.", "success"
        )
    if trips := summary.trip_sentence(city):
        text.paragraph(trips)
    if city.crime_types:
        text.table(crimes := summary.crime_table(city))
        text.paragraph(summary.tally_footnote(city), "detail")
        with st.container(horizontal=True):
            text.download(crimes, "crime types", source)
            if city.incidents is not None:
                exports.download_file(
                    "the rows left out (CSV)", "left-out.csv", lambda: to_csv(checks.left_out(city), source)
                )
    if chart := data_check.monthly_chart(city):
        text.chart(chart, "months")
    if len(piles := data_check.piles(city)):
        st.subheader("Piles of incidents", anchor=False)
        st.caption(data_check.ABOUT_PILES)
        text.sheet(piles, {"Share, %": 1})
        if exclude:
            current = city.mapping.get("exclude", [])
            with st.container(horizontal=True, vertical_alignment="bottom"):
                tip = "Sensitive incidents there are left out too when a file is read, but not once they are stored."
                chosen = st.multiselect("Points to leave out", piles["Point"], current, placeholder="None", help=tip)
                tip = "Counts every area without the incidents at these points."
                if st.button("Count again", help=tip, disabled=set(chosen) == set(current)):
                    exclude(chosen)

    measures_column, notes_column = st.columns(2, gap="large")
    with measures_column:
        st.subheader("Measures", anchor=False)
        text.table_with_download(summary.measure_table(city), "measures", source)
    with notes_column:
        st.subheader("How the files were read and joined", anchor=False)
        text.bullets(city.notes, "detail")
