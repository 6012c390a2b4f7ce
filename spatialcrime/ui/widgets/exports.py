"""The one way by which a file leaves the dashboard."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from spatialcrime import audit
from spatialcrime.ui.server import visitor


def download_file(label: str, file_name: str, content: Callable[[], bytes], **details: object) -> None:
    """The content is made when it is asked for, and logged with the sidebar's question and any `details`."""
    # The download is made on a thread that knows nothing of the visitor.
    user, (city, question) = visitor.name(), st.session_state["asked"]

    def logged_content() -> bytes:
        with audit.logged("export", city.name, user, file=file_name, question=question.to_parameters(), **details):
            return content()

    options: dict[str, Any] = {"on_click": "ignore", "type": "tertiary", "icon": ":material/download:"}
    st.download_button(f"Download {label}", logged_content, file_name, key=f"download {label}", **options)
