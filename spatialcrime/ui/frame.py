"""What surrounds every page: the sidebar, the place for progress, and a plain message in place of an error."""

from collections.abc import Callable

from spatialcrime.ui.jobs import page_runner
from spatialcrime.ui.panels import pymc_check
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text


def show(name: str, page: Callable[[], object]) -> None:
    page_runner.reserve_place()
    with text.plain_errors():
        sidebar.ask(for_trends=name == "spots")
        pymc_check.sidebar_progress()
        visitor.sign_out_button()
        page()
