"""A page of the dashboard, run without a browser."""

import re
from html import unescape

from streamlit.testing.v1 import AppTest

from spatialcrime.ui.widgets.map_widget import PAINTED


def _script(name):
    import runpy

    from spatialcrime.paths import DASHBOARD
    from spatialcrime.ui import frame

    frame.show(name, lambda: runpy.run_path(str(DASHBOARD / "pages" / f"{name}.py")))


def open_page(name, painted=True, **parameters):
    page = AppTest.from_function(_script, args=(name,), default_timeout=120)
    page.query_params.update(parameters)
    page.session_state[PAINTED] = painted
    assert not page.run().exception
    return page


def said(page, style):
    """The text of each paragraph or heading in that style."""
    html = "".join(element.proto.body for element in page.get("html"))
    return [unescape(text) for text in re.findall(rf'class="sc-{style}"[^>]*>([^<]*)<', html)]


def control(controls, label):
    """The first with that label."""
    return next(found for found in controls if found.label == label)
