"""What the chosen city holds, whether its totals add up, and how to add another."""

import streamlit as st

from spatialcrime.present import city_report
from spatialcrime.ui import sidebar, text

city, _ = sidebar.current()
text.headline(city.name, city_report.tally_sentence(city), city.simulated)

crimes = city_report.crime_table(city)
text.table(crimes, blank="hidden")
text.paragraph(city_report.tally_footnote(city), "detail")
text.download(crimes, "crime types", city_report.source(city))

measures_column, notes_column = st.columns(2, gap="large")
with measures_column:
    st.subheader("Measures", anchor=False)
    text.table_with_download(city_report.measure_table(city), "measures", city_report.source(city))
with notes_column:
    st.subheader("How the files were read", anchor=False)
    text.bullets(city.notes, "detail")

st.subheader("Add or update a city", anchor=False)
st.markdown(
    "Run this in a terminal, with your own file names, and reload the page. Only the boundaries and the incidents "
    "are required. `--commuting` takes a Census LODES origin-destination file and turns on the cutoff slider."
)
st.code(
    'spatialcrime import "My City" --areas block_groups.zip --incidents incidents.csv '
    "--table population.csv income.csv --commuting od_main_JT00_2023.csv.gz --districts districts.geojson",
    language=None,
    wrap_lines=True,
)
