"""A district's page, and Monday's packet of them."""

import io
import json
import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from spatialcrime import Question, Sources, import_city, load_city, report, update_city
from spatialcrime.analyses.districts.close_up import look_closely
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.briefing.drawing.maps import map_picture
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.report import render
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city.pin_files import locked
from spatialcrime.cli import main
from spatialcrime.errors import InputError
from spatialcrime.question.places import name_place
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.helpers.town import lake, offenses, streets

LAST_DAY = date.today() - timedelta(9)


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    areas = random.choice(36, 4000, p=np.arange(1, 37) / 666)
    rows = offenses(areas, first=LAST_DAY - timedelta(800), last=f"{LAST_DAY} 23:00").assign(area=areas)
    kinds = random.choice(["Burglary", "Assault", "Rape"], len(rows), p=[0.5, 0.4, 0.1])
    return rows.assign(Offense=kinds, District=np.where(areas < 18, "South #1 $x$", "North"))


@pytest.fixture
def city(town, rows, empty_home):
    backdrop = {"streets": town.write(streets(), "s.geojson"), "water": town.write(lake(), "w.geojson")}
    return import_city("Town", town.sources(rows.drop(columns="area"), complete_through=LAST_DAY, **backdrop))


def page(city, district="North", crime="all"):
    return make_view(Runner(city), Recipe("district", Question("Town", crime), {"district": district}))


def pages_in(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_the_page_agrees_with_the_file(city, rows):
    view, own = page(city), rows[rows["District"] == "North"]
    latest = own[own["Date Occurred"].dt.date > LAST_DAY - timedelta(28)]
    assert view.tiles[1][:2] == ("Last 28 days", str(len(latest)))
    kinds = latest["Offense"].value_counts()
    dots = {dots["label"]: len(dots["points"]) for dots in view.map["places"]}
    assert dots == {f"{kind} ({kinds[kind]})": kinds[kind] for kind in ("Assault", "Burglary")}
    assert f"The dots leave out {kinds['Rape']} incidents" in " ".join(view.footnotes)
    assert view.tables["sheet"].frame.set_index("Crime")["28 days"].tolist() == kinds.tolist()

    top = page(city, crime="Burglary").tables["top"].frame
    year = own[
        (own["Date Occurred"] >= pd.Timestamp(LAST_DAY + timedelta(1)) - pd.DateOffset(years=1))
        & (own["Offense"] == "Burglary")
    ]
    assert top["Total"].tolist() == year["area"].value_counts().head(6).tolist()


def test_it_is_one_page_however_much_it_holds(city):
    view = page(city, "South #1 $x$")
    sheet = view.tables["sheet"]
    crowded = replace(
        view,
        warnings=["Mind this. " * 40] * 3,
        tables={**view.tables, "sheet": replace(sheet, frame=pd.concat([sheet.frame] * 7))},
    )
    assert pages_in(render(Handout(city, [view, crowded]), ".pdf")) == 2


def test_water_is_not_painted_and_a_pin_keeps_its_zoom(city):
    west, south, east, north = lake().geometry[0].buffer(-0.001).bounds
    view = make_view(Runner(city), Recipe("risk", Question("Town", "Burglary"))).zoomed([[south, west], [north, east]])
    pins.add(city, view)
    kept = pins.read(city)[0].view
    assert make_view(Runner(city), kept.recipe).map["bounds"] == kept.map["bounds"] == view.map["bounds"]
    middles = [
        list(Image.open(io.BytesIO(map_picture(boundaries, kept.map, 3, 4, 8))).getpixel((300, 250)))[:3]
        for boundaries in (kept.boundaries, replace(kept.boundaries, streets=""))
    ]
    assert middles[0] == [0xDF, 0xE9, 0xF4] != middles[1]


def test_mondays_packet(city, town, tmp_path, capsys):
    pins.add(city, before := make_view(Runner(city), Recipe("change", Question("Town", "Burglary"))))
    monday = ["report", "Town", "--district", "each", "--refresh", "--max-age", "3", "--out", str(tmp_path / "packet")]
    with pytest.raises(SystemExit, match="1"):
        main(monday)
    assert "9 days ago, where the limit is 3" in capsys.readouterr().err
    assert not (tmp_path / "packet").exists()

    week = offenses(range(36), first=LAST_DAY + timedelta(1), last=LAST_DAY + timedelta(6), prefix="new")
    week = week.assign(
        Offense=np.resize(["Burglary", "Assault", "Rape"], 36), District=["South #1 $x$"] * 18 + ["North"] * 18
    )
    update_city("Town", Sources(incidents=town.write(week, "week.csv")))
    main([*monday, "--json"])
    assert len(json.loads(capsys.readouterr().out)["files"]) == 3
    files = {path.name: pages_in(path.read_bytes()) for path in (tmp_path / "packet").iterdir()}
    assert files == {"north.pdf": 1, "south-1-x.pdf": 1, "pinned-views.pdf": 2}
    assert (before.last_day, pins.read(load_city("Town"))[0].view.last_day) == (LAST_DAY, LAST_DAY + timedelta(6))


def test_one_crimes_broken_feed_is_stale_data(town, rows, empty_home, tmp_path):
    early = offenses(np.arange(720) % 36, "Arson", LAST_DAY - timedelta(800), LAST_DAY - timedelta(40))
    import_city("Town", town.sources(rows.drop(columns="area"), early.assign(District="North")))
    with pytest.raises(InputError, match="stale"):
        report("Town", tmp_path / "packet", district="each", max_age=20)


def test_a_number_is_a_police_district_and_months_have_no_last_28_days(town, rows, empty_home):
    numbers = {"District": 1 + rows["area"] // 18, "Community Area": 1 + rows["area"] % 6}
    by_month = rows.drop(columns=["area", "Date Occurred"]).assign(
        Month=rows["Date Occurred"].dt.strftime("%Y-%m"), **numbers
    )
    city = import_city("Town", town.sources(by_month))
    assert [name_place(city, name).name for name in ("002", "second district", "community area 2")] == [
        "District 2",
        "District 2",
        "Community Area 2",
    ]
    with pytest.raises(InputError, match="no district"):
        name_place(city, "Ward 2")
    close = Runner(city).need(look_closely(Question("Town", "Burglary"), name_place(city, "2"), LAST_DAY))
    assert (close.dots, close.areas["latest"].isna().all()) == ({}, True)


def test_a_broken_pin_fails_the_job_and_costs_no_page(city, tmp_path):
    with locked("Town") as folder:
        (folder / "1-0.json").write_text("{")
    with pytest.raises(InputError, match=r"The rest was written.*Pin 1"):
        report("Town", tmp_path / "packet", district="each", refresh=True)
    assert len(list((tmp_path / "packet").iterdir())) == 2
    with pytest.raises(InputError, match="name a folder"):
        report("Town", tmp_path / "all.pdf", district="each")


def test_the_standard_briefing_opens_with_what_changed_and_can_take_each_crime(city):
    question = Question("Town", ["Burglary", "Assault"], by="year")
    views = standard_briefing(Runner(city), question, each_crime=True, studies=True).views
    parts = [(view.recipe.kind, *view.recipe.question.crimes) for view in views]
    assert parts[:4] == [
        ("change", "Burglary"),
        ("change", "Assault"),
        ("compstat", "Burglary", "Assault"),
        ("risk", "Burglary"),
    ]
    assert parts[-3:] == [("outlook", "Assault"), ("factors", "Burglary"), ("factors", "Assault")]
    assert views[0].title == "What changed lately: Burglary"
