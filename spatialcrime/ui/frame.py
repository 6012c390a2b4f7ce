"""What surrounds every page: the sidebar, the place for progress, and a plain message in place of an error."""

from collections.abc import Callable

from spatialcrime.errors import DamagedError
from spatialcrime.ui.city_forms import removal
from spatialcrime.ui.jobs import cache, page_runner
from spatialcrime.ui.panels import pymc_check
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text


def show(name: str, page: Callable[[], object]) -> None:
    page_runner.reserve_place()
    text.script("address")
    with text.plain_errors():
        chosen = sidebar.choose_city()
        try:
            city = cache.city(chosen)
        except DamagedError as error:
            text.headline(f"{chosen} cannot be opened.", str(error), simulated=False)
            removal.offer(chosen)
            return
        sidebar.ask(city, for_trends=name in ("spots", "outlook", "initiatives"))
        pymc_check.sidebar_progress()
        visitor.sign_out_button()
        page()
