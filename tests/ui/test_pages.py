"""Every page without a browser: what it says first, and that it says what the command does."""

import pytest

import spatialcrime
from spatialcrime import Question, import_city
from spatialcrime.paths import DASHBOARD
from tests.helpers.pages import control, said
from tests.helpers.town import offenses

PAGES = sorted(path.stem for path in (DASHBOARD / "pages").glob("*.py"))
THEFT = Question("Demo City", "Theft")


@pytest.mark.parametrize(
    ("name", "call"), [("spots", "spots"), ("outlook", "outlook"), ("mobility", "mobility"), ("commuting", "sweep")]
)
def test_a_page_opens_on_the_headline_of_its_command(visit, name, call):
    options = {"cutoffs": [3]} if call == "sweep" else {}
    page = visit(name, city="Demo City", crime="Theft")
    assert said(page, "headline") == [getattr(spatialcrime, call)(THEFT, **options).headline]
    assert [notice for notice in said(page, "notice") if not notice.startswith("The data are")] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_city_with_one_short_file_gets_an_answer_or_a_reason_on_every_page(visit, town, name):
    import_city("Bare", town.sources(offenses(range(36), last="2024-01-20"), table=[]))
    page = visit(name, city="Bare")
    (headline,) = said(page, "headline")
    assert "Burglary" in headline or "Bare" in headline
    assert "--" not in " ".join(said(page, "notice"))


@pytest.mark.parametrize(
    ("name", "headline", "reasons"),
    [
        ("commuting", "has no commuting data", []),
        ("risk_factors", "Homicide", ["totals without dates", "needs incidents with coordinates"]),
        ("spots", "hot and cold spots cannot be worked out", ["totals without dates"]),
        ("mobility", "movement cannot be tested", ["has no trips"]),
    ],
)
def test_pages_say_what_a_city_lacks(visit, name, headline, reasons):
    page = visit(name, city="St. Louis region")
    assert headline in said(page, "headline")[0]
    assert [reason for reason in reasons if reason in " ".join(said(page, "notice"))] == reasons


def test_model_settings_reach_the_fit_and_the_address(visit):
    page = visit("risk_map", city="St. Louis region")
    control(page.selectbox, "Model").set_value("besag").run()
    control(page.checkbox, "Complete areas only").check().run()
    control(page.number_input, "Bound").set_value(0.5).run()
    source = said(visit("risk_map", **page.query_params), "source")[0]
    assert "complete areas only · Besag, negative binomial · border neighbors · own priors" in source


def test_the_risk_map_follows_the_sidebar_and_keeps_it_in_the_address(visit):
    page = visit("risk_map", city="Demo City", crime="Theft")
    page.sidebar.radio[0].set_value("soi").run()
    flagged = spatialcrime.fit(Question("Demo City", "Theft", neighbors="soi")).flagged()
    assert said(page, "headline")[0].startswith(f"Theft: {(flagged['flag'] == 'Well above').sum()} of 600 areas")
    assert page.query_params["neighbors"] in ("soi", ["soi"])


def test_the_charts_wait_for_the_first_map_to_be_painted(visit):
    first = visit("risk_map", painted=False, city="St. Louis region")
    assert (len(said(first, "headline")), len(first.get("plotly_chart"))) == (1, 0)
    assert len(visit("risk_map", city="St. Louis region").get("plotly_chart")) == 1


def test_a_model_that_cannot_be_swept_is_replaced_on_the_page_and_by_the_command(visit):
    page = visit("commuting", city="Demo City", crime="Theft", model="gwpr")
    details = spatialcrime.sweep(Question("Demo City", "Theft", model="gwpr"), [3]).details
    assert details["model"] == "leroux"
    assert said(page, "notice") == details["notes"][:1]
    assert "usual one is shown" in details["notes"][0]


def test_an_import_that_lacks_something_points_to_the_pages_own_controls(visit):
    page = visit("cities", city="Demo City")
    page.segmented_control[0].set_value("Add a city").run()
    page.text_input(key="new-0-name").set_value("Empty")
    (notice,) = said(page.button(key="read").click().run(), "notice")
    assert notice.startswith("A city needs areas")
    assert notice.endswith("See “Boundaries”.")
