"""Did what we tried work, or did crime just move?"""

import streamlit as st

from spatialcrime.analyses.initiatives.view import being_drawn, question_of
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import initiative_form as form
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import show_map, wait_for_map

city, question = sidebar.current(needs_crime=True)
run, top, view, source = PageRunner(city), st.container(key="top"), None, None
toolbar, problems = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
with problems, text.plain_errors(), text.or_headline(top, city, question, "this initiative cannot be judged."), toolbar:
    if initiative := form.choose_saved(city):
        form.remove_button(city, initiative)
        question = question_of(city, initiative)
    else:
        initiative = form.ask(run, question, source := form.choose_source(city))
    if initiative:
        view = run.view("initiative", question, initiative=initiative.to_plain())
    if initiative and source:
        form.save_button(city, initiative)
    with top:
        if view:
            pinning.headline(city, view)
        else:
            text.headline(f"{form.NEW}. {form.HINTS[str(source)]}", city.name, city.simulated)

clicks = form.clicks(city, source)
if not (view or clicks):
    st.stop()
map_column, side_column = st.columns([52, 48])
with map_column:
    corners = form.corners(city) if source == form.DRAWN else []
    state = being_drawn(city, view.map if view else None, corners) if clicks or not view else view.map
    show_map(city, f"initiative-{source}", state, 520, **clicks)
if view:
    with side_column:
        text.figures(view.tiles)
        text.bullets([*view.findings, *([form.HINTS[source]] if source and clicks else [])])
        for table in view.printed_tables:
            text.sheet(table.frame, table.decimals)
        wait_for_map()
        for chart in view.charts:
            text.chart(chart, "initiative")
    if "series" in view.tables:
        st.subheader("How far to trust it", anchor=False)
        text.bullets(view.footnotes)
        for column, table in zip(
            st.columns(2, gap="large"), (view.tables["displacement"], view.tables["plans"]), strict=True
        ):
            with column:
                text.paragraph(table.name, "label")
                text.sheet(table.frame, table.decimals)
        text.download(view.tables["series"].frame, "the counts by four weeks", view.source)
    text.paragraph(" ".join(view.methods), "detail")
