"""Five browsers on one server, one of them running PyMC: how fast a seen cutoff repaints for the other four.

Each has its own crime, layer and cutoff, and must keep them. They share the processor with the server.

python -m benchmarks.visitors
"""

from playwright.sync_api import expect

from benchmarks.slider import change_layer, show, slide, washington, watched
from spatialcrime.views.layers import LAYERS

CRIMES = ["Assault", "Burglary", "Theft", "Vehicle theft"]


def running(dashboard):
    return dashboard.page.get_by_test_id("stSidebar").get_by_role("progressbar")


def main():
    with washington() as (browser, url, stops):
        visitors = {crime: watched(browser, url, crime) for crime in CRIMES}
        layers = dict(zip(CRIMES, list(LAYERS.values())[1:], strict=False))
        cutoffs = {crime: stops[3 + number :: 4][:2] for number, crime in enumerate(CRIMES)}
        for crime, visitor in visitors.items():
            change_layer(visitor, layers[crime])

        def everyone_slides(before_each=lambda: None):
            seconds = {}
            for turn in range(2):
                for crime, visitor in visitors.items():
                    before_each()
                    seconds[f"{crime} at {cutoffs[crime][turn]}"] = slide(visitor, stops, cutoffs[crime][turn])
            return seconds

        fifth = watched(browser, url, "Robbery")
        fifth.page.get_by_role("tab", name="Check with PyMC").click()

        def keep_pymc_running():
            if not running(fifth).count():
                fifth.slider.press("ArrowLeft")
                fifth.page.get_by_role("button", name="Check with PyMC").click()
                running(fifth).wait_for()

        everyone_slides()
        show("Seen cutoff, without PyMC", everyone_slides(), 1)
        show("Seen cutoff, as PyMC starts", everyone_slides(keep_pymc_running), 1)
        expect(fifth.page.get_by_test_id("stSidebar")).to_contain_text("Sampling", timeout=600_000)
        show("Seen cutoff, as PyMC samples", everyone_slides(keep_pymc_running), 1)

        for crime, visitor in visitors.items():
            expect(visitor.page.locator(".sc-headline").first).to_contain_text(f"{crime}:")
            expect(visitor.page.locator(".st-key-top .sc-detail").first).to_contain_text(f"above {cutoffs[crime][1]}")
            expect(visitor.page.get_by_role("radio", name=layers[crime], exact=True)).to_be_checked()
            expect(running(visitor)).to_have_count(0)
        print("Each kept their own crime, layer and cutoff, and none saw the PyMC run.")


if __name__ == "__main__":
    main()
