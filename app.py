"""The dashboard: sign-in, navigation and the shared sidebar. Start it with `spatialcrime` or `streamlit run app.py`."""

import streamlit as st

from spatialcrime.paths import ASSETS
from spatialcrime.ui import navigation
from spatialcrime.ui.server import start, visitor, warm_up


def main() -> None:
    # Before st.navigation, or the browser fetches a page's icon from Google.
    st.set_page_config("spatialcrime", ASSETS / "icon.svg", "wide", "expanded")
    visitor.require_sign_in()
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=str(ASSETS / "icon.svg"))
    st.html(ASSETS / "style.css")
    page = navigation.chosen_page()
    warm_up.wait()
    # Imported here, so that the server answers the browser while they load.
    from spatialcrime.ui import frame

    frame.show(page.url_path, page.run)


# With a function as the entry point, Streamlit does not run files in pages/ by themselves.
app = st.App(main, **start.app_options())
