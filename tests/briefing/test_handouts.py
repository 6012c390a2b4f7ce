"""Handouts, read back with other libraries than wrote them."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pptx
import pyogrio
import pypdfium2
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text
from PIL import Image

import spatialcrime
from spatialcrime import Question, __version__, fit, import_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import report
from spatialcrime.briefing.drawing.canvas import Canvas
from spatialcrime.briefing.drawing.maps import draw_map, map_picture
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.briefing.writers import picture
from spatialcrime.cli import main
from spatialcrime.errors import InputError
from spatialcrime.runner import Runner
from spatialcrime.views.layers import CONTRASTS
from spatialcrime.views.view import Recipe
from tests.helpers.town import IDS, STEP, Town, offenses

pytestmark = pytest.mark.filterwarnings("ignore:File /vsimem.*non conformant file extension")
COUNTS = np.array([1, 60, 4, 0, 25, 2, 90, 0, 3, 40, 0, 7] * 3)
AWKWARD = ["<b>", "{{ 1+1 }}", "=1+1", "../x", "Świerczów", '#panic("x") $\\x$ </script>', "<r>&</r>"]
PAGES, SHEETS = [".pdf", ".pptx", ".html"], [".xlsx", ".gpkg"]


def sheets(content, suffix):
    """Tables by name."""
    if suffix == ".xlsx":
        return pd.read_excel(io.BytesIO(content), None, header=4, dtype={"ID": str})
    return {name: pyogrio.read_dataframe(content, layer=name) for name, _ in pyogrio.list_layers(content)}


def words(content, suffix):
    """What a reader sees, without its spaces, since lines break in different places."""
    if suffix == ".pdf":
        parts = [page.get_textpage().get_text_range().replace("\ufffe", "-") for page in pypdfium2.PdfDocument(content)]
    elif suffix == ".pptx":
        slides = pptx.Presentation(io.BytesIO(content)).slides
        parts = [text for slide in slides for text in slide.element.xpath("//a:t/text()")]
    elif suffix == ".html":
        parts = [BeautifulSoup(content, "html.parser").get_text()]
    else:
        parts = [str(cell) for table in sheets(content, suffix).values() for cell in table.to_numpy().ravel()]
    return squeezed(*parts)


def squeezed(*parts):
    return re.sub(r"\s", "", "".join(parts))


@pytest.fixture(scope="module")
def briefing(tmp_path_factory):
    """The standard briefing on a town with three years of records, and its files."""
    town, random = Town(tmp_path_factory.mktemp("town")), np.random.default_rng(1)
    years = [
        offenses(random.permutation(np.repeat(range(36), COUNTS)), "Burglary", f"{y}-01-01", f"{y}-12-31", y)
        for y in (2022, 2023, 2024)
    ]
    flows = pd.DataFrame({"home": IDS[:9], "work": IDS[20:29], "commuters": 6})
    city = import_city("Briefed", town.sources(pd.concat(years), commuting=[flows]))
    handout = standard_briefing(Runner(city), Question("Briefed", "burglary"), studies=True)
    return handout, {suffix: report.render(handout, suffix) for suffix in PAGES + SHEETS}


@pytest.mark.parametrize("suffix", PAGES + SHEETS)
def test_every_format_has_the_findings_and_their_questions(briefing, suffix):
    handout, files = briefing
    said = words(files[suffix], suffix)
    assert [view.recipe.kind for view in handout.views] == [
        "change",
        "risk",
        "spots",
        "when",
        "outlook",
        "factors",
        "commuting",
    ]
    for view in handout.views:
        for line in (view.headline, view.provenance, view.source, *view.findings, *view.footnotes):
            assert squeezed(line) in said
    for line in (
        f"Briefed · 2024 · {COUNTS.sum()} incidents",
        f"spatialcrime {__version__}",
        "Only the outlook is a forecast",
    ):
        assert squeezed(line) in said


def test_the_model_is_named_in_the_source_line_and_not_under_the_headline(briefing):
    risk, spots = briefing[0].views[1:3]
    assert risk.provenance == f"Briefed · 2024 · {COUNTS.sum()} incidents · border neighbors"
    assert spots.provenance.endswith(" incidents · by year · border neighbors")
    assert "Leroux, Poisson" in risk.source
    assert "BYM by year, negative binomial" in spots.source
    for view in (risk, spots):
        assert briefing[0].city.measures["income"].label in view.source.partition("factors: ")[2]


def test_the_list_of_spots_says_that_it_is_short(briefing):
    assert squeezed("Top 10 areas to watch") in words(report.render(briefing[0], ".pdf"), ".pdf")


def test_the_commuting_view_quotes_one_score(briefing):
    view = briefing[0].views[-1]
    assert " ".join([view.headline, *view.findings, *map(" ".join, view.tiles)]).count("±") == 1


@pytest.mark.parametrize("suffix", PAGES)
def test_printed_numbers_are_those_of_the_fit(briefing, suffix):
    handout, files = briefing
    said, result = words(files[suffix], suffix), fit(Question("Briefed", "Burglary"))
    for area in result.areas.nlargest(5, "risk").itertuples():
        cells = f"{area.label}{area.risk:.1f}{area.risk_lower:.1f} to {area.risk_upper:.1f}{COUNTS[area.Index]}"
        assert squeezed(cells) in said
    assert (
        "{:.2f}({:.2f}to{:.2f})".format(*np.exp(result.coefficients.loc["income", ["mean", "lower", "upper"]])) in said
    )
    for view in handout.views:
        for row in [*view.tiles, *(row for table in view.printed_tables for row in table.cells)]:
            assert squeezed(*row) in said


def test_the_workbook_and_the_geopackage_have_every_area_unrounded(briefing):
    handout, files = briefing
    expected = fit(Question("Briefed", "Burglary")).areas.set_index("id")
    workbook = sheets(files[".xlsx"], ".xlsx")["2.2 All areas"].set_index("ID").loc[IDS]
    layer = sheets(files[".gpkg"], ".gpkg")["risk_2"]
    assert (layer["id"].tolist(), layer.crs) == (IDS, "EPSG:4326")
    assert layer.geom_equals(handout.city.areas.geometry).all()
    for counts, risks in (
        workbook[["Observed", "Relative risk"]].T.values,
        layer[["observed", "relative_risk"]].T.values,
    ):
        assert counts.tolist() == COUNTS.tolist()
        np.testing.assert_allclose(risks, expected["risk"], rtol=1e-9)


def test_slides_are_wide_and_nothing_falls_off_them(briefing):
    deck = pptx.Presentation(io.BytesIO(briefing[1][".pptx"]))
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    assert deck.element.sldSz.get("type") is None
    (notes_master,) = deck.element.xpath("p:sldMasterIdLst/following-sibling::*[1]/p:notesMasterId/@r:id")
    assert deck.part.related_part(notes_master) is deck.notes_master.part
    assert deck.slide_master.placeholders[0].width > 0.85 * deck.slide_width
    for shape in (shape for slide in deck.slides for shape in slide.shapes):
        assert 0 <= shape.left < shape.left + shape.width <= deck.slide_width
        assert 0 <= shape.top < shape.top + shape.height <= deck.slide_height


def test_a_map_puts_each_class_in_its_place_and_its_scale_is_true(briefing):
    view = briefing[0].views[1]
    # Area 1 is the second from the west in the southernmost row.
    state = view.map | {"colors": ["#ffff00", "#ff0000"], "labels": ["a", "b"], "overlays": []}
    draw_map(canvas := Canvas(6, 4, 8), (0, 0, 6, 4), view.boundaries, state | {"classes": np.arange(36) == 1})
    *_, rest, one = (patch.get_path().get_extents() for patch in canvas.axes.patches)
    np.testing.assert_allclose((one.bounds[:2] - rest.min) / rest.size, [1 / 6, 0], atol=0.002)
    miles = float(canvas.axes.texts[-1].get_text().removesuffix(" mi"))
    per_mile = np.ptp(canvas.axes.lines[-1].get_xdata()) / miles
    east, north = briefing[0].city.centroids[7] - briefing[0].city.centroids[0]
    np.testing.assert_allclose(one.size / per_mile, np.array([east, north]) / 1609.344, rtol=0.02)
    assert north == pytest.approx(STEP * 111_100, rel=0.02)


def test_in_grayscale_only_high_classes_are_dark_and_low_ones_are_ruled(briefing):
    view, grays = briefing[0].views[1], []
    for color in CONTRASTS:
        state = view.map | {"colors": [color], "labels": [""], "classes": [0] * 36, "overlays": []}
        image = Image.open(io.BytesIO(map_picture(view.boundaries, state, 4, 2, 6))).convert("L")
        grays.append(np.array(image)[160:180, 490:510])
    levels = [gray.mean() for gray in grays]
    assert levels[3] > levels[4] + 20 > levels[5] + 40 > levels[6] + 60
    assert min(levels[:3]) > levels[5] + 20
    assert [gray.std() > 3 for gray in grays] == [True] * 3 + [False] * 4


def test_names_stay_text(town, monkeypatch, empty_home):
    name, areas = " ".join(AWKWARD[2:6] + AWKWARD[:2]), np.repeat(range(36), COUNTS)
    rows = offenses(areas).assign(Offense=name, Neighborhood=np.array(AWKWARD)[areas % len(AWKWARD)])
    city = import_city(name, town.sources(rows, table=[town.table.rename(columns={"bars": name})]))
    run, question = Runner(city), Question(name, name, covariates=name)
    risk, factors = (make_view(run, Recipe(kind, question)) for kind in ("risk", "factors"))
    handout = Handout(city, [replace(risk, title=AWKWARD[2], note=AWKWARD[-1]), factors])
    files = {suffix: report.render(handout, suffix) for suffix in PAGES + SHEETS}
    for suffix, content in files.items():
        said = words(content, suffix)
        for line in (risk.headline, factors.findings[0], AWKWARD[-1], *risk.tables["highest"].frame["Area"]):
            assert squeezed(line) in said, suffix
    book = openpyxl.load_workbook(io.BytesIO(files[".xlsx"]))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert len(BeautifulSoup(files[".html"], "html.parser").find_all("script")) == 1
    assert re.fullmatch(r"briefing(-\w+)+\.pdf", file := report.file_name("briefing", name, suffix=".pdf"))
    assert "świerczów" in file

    monkeypatch.setattr(picture, "png", lambda figure: figure.draw_without_rendering() or figure)
    drawn = squeezed(*(text.get_text() for text in picture.of_map(risk, "").findobj(Text)))
    assert squeezed(risk.headline) in drawn
    assert squeezed(risk.source) in drawn


def test_a_map_of_few_incidents_lists_only_areas_that_had_some(town):
    view = make_view(
        Runner(town.build(offenses([0, 0, 0, 14, 14, 14, 21, 21, 35, 35]))), Recipe("risk", Question("Town"))
    )
    assert {0, 14} <= set(view.tables["highest"].frame.index) <= {0, 14, 21, 35}


def test_the_report_command(briefing, tmp_path, capsys):
    main(["report", "Briefed", "--crime", "burglary", "--out", str(tmp_path / "map.PNG"), "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert [view["headline"] for view in printed["views"]] == [briefing[0].views[1].headline]
    assert Image.open(tmp_path / "map.PNG").size == (2000, 1600)
    for name, message in {"a.docx": "must end in", "no/a.pdf": "no folder", "a.pdf": "no pinned views"}.items():
        with pytest.raises(InputError, match=message):
            spatialcrime.report("Briefed", tmp_path / name)
