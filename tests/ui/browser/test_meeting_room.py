"""Nothing is cut off on a projector, a laptop or a tablet."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from spatialcrime import Question, load_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.briefing.layout import rows_of
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.helpers.dashboard import MAP_FRAME, needs_chromium
from tests.helpers.shared import needs_shared

pytestmark = [needs_chromium, needs_shared]


@pytest.mark.slow
def test_every_slide_fits_and_its_map_fills_the_screen(dashboard, real_city):
    real_city("DC")
    city, note = load_city("DC"), ("Keep the evening cars out. " * 20)[: pins.LONGEST_NOTE]
    views = standard_briefing(Runner(city), Question("DC"), studies=True).views
    views = [*views, make_view(Runner(city), Recipe("district", Question("DC"), {"district": "7"}))]
    slides = sum(len(rows_of(view)) for view in views)
    for view in views:
        pins.add(city, replace(view, note=note))
    page = dashboard.open("briefing", city="DC").page
    page.get_by_role("button", name="Present").click()
    assert dashboard.pixels()[1] > 0
    assert page.locator(MAP_FRAME).bounding_box()["height"] > 0.7 * page.viewport_size["height"]
    for slide in range(1, slides + 1):
        expect(page.locator(".st-key-remote")).to_contain_text(f"{slide} of {slides}")
        assert (slide, dashboard.clipped()) == (slide, {})
        page.keyboard.press("PageDown")
    for pin in pins.read(city):
        pins.remove(city, pin.key)
