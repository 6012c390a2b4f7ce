"""Initiatives: planted effects, places picked for a bad spell, the files of places, and keeping them with a city."""

import json
from dataclasses import replace
from datetime import date

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime import Question, Sources, evaluate, export_city, import_city, update_city
from spatialcrime.analyses.initiatives.counterfactual import Stretches
from spatialcrime.analyses.initiatives.effect import FELL, UNCLEAR, Effect, detectable_drop
from spatialcrime.analyses.initiatives.evaluation import measure
from spatialcrime.analyses.initiatives.units import TREATED, UNTOUCHED, Events, Units
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city import initiatives
from spatialcrime.cli import main
from spatialcrime.errors import FitError, InputError
from spatialcrime.importing.geography.initiative_places import read_places
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.helpers.shared import needs_shared
from tests.helpers.town import IDS, center, grid_graph, offenses

START, TREATED_AREAS, RING = "2024-01-01", [0, 1], [2, 6, 7, 8]


def records(kept=1.0, moved=False):
    """Four even years. From the start, the treated areas keep only a share, and the rest may move next door."""
    random = np.random.default_rng(0)
    areas = random.integers(36, size=24_000)
    times = offenses(areas, first="2021-01-01")["Date Occurred"]
    is_gone = np.isin(areas, TREATED_AREAS) & (times >= START) & (random.random(len(areas)) > kept)
    areas = np.where(is_gone, random.choice(RING, len(areas)), areas)
    rows = offenses(areas, first="2021-01-01").assign(area=areas, District=1 + areas // 18)
    return rows if moved else rows[~is_gone], int(is_gone.sum())


@pytest.fixture
def places(town):
    return town.write(pd.DataFrame({"GEOID": np.array(IDS)[TREATED_AREAS]}), "patrols.csv")


@pytest.mark.parametrize(
    ("kept", "moved", "verdicts", "words"),
    [
        (1, False, ("unclear", "unclear"), "the data cannot tell"),
        (0.5, False, ("fell", "unclear"), "no clear sign that crime moved"),
        (0.5, True, ("fell", "rose"), "crime may have moved there"),
    ],
)
def test_a_planted_effect_is_told(town, empty_home, places, capsys, kept, moved, verdicts, words):
    rows, gone = records(kept, moved)
    import_city("Town", town.sources(rows.drop(columns="area")))
    main(["evaluate", "Town", "--crime", "burglary", "--places", str(places), "--start", START, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["verdict"], found["nearby"]["verdict"]) == verdicts
    assert found["ratio"]["lower"] < kept < found["ratio"]["upper"]
    assert found["prevented"]["lower"] < gone < found["prevented"]["upper"]
    after = rows["area"][rows["Date Occurred"] >= START]
    assert (found["observed"], found["nearby"]["observed"]) == (after.isin(TREATED_AREAS).sum(), after.isin(RING).sum())
    counts = np.array(list(found["displacement"]["counts"].values()))
    assert found["displacement"]["difference"] == [1, -1, 1, -1] @ (counts[:, 1] - counts[:, 0])
    assert found["displacement"]["se"] ** 2 == pytest.approx(counts.sum())
    assert words in evaluate(Question("Town"), places, START).text


def drifting_city(random, drop):
    """400 areas whose rates wander from one half year to the next. The ten worst of the last one are treated."""
    graph = grid_graph(20)
    counts = random.poisson(random.gamma(2, 3, 400) * np.exp(random.normal(0, 0.25, (8, 400))))
    role = np.where(np.isin(np.arange(400), np.argsort(-counts[-2])[:10]), TREATED, UNTOUCHED)
    before = counts[-2] @ (role == TREATED)
    counts[-1] = random.binomial(counts[-1], 1 - drop * (role == TREATED))
    half, unit = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 400)
    order = np.argsort(days := 182 * half + random.integers(182, size=len(half)))
    own, centers = (
        Events(unit[order], days[order], np.ones(len(unit)), 400, np.ones(len(unit))),
        500.0 * np.argwhere(np.ones((20, 20))),
    )
    units = Units(own, [], role, np.empty(400, object), centers, graph.pairs, np.empty(0), np.empty(0))
    return measure(Stretches(units, 7 * 182, 182), ((date(2020, 1, 1), date(2024, 1, 1)),)).inside, before


def test_the_victims_of_one_shooting_are_one_occasion():
    times = pd.to_datetime(["2024-01-02 22:00"] * 6 + ["2024-01-03 22:00"])
    rows = pd.DataFrame({"time": times, "longitude": [1, 1, 1, 2, None, None, 1], "latitude": 5.0, "weight": 1})
    events = Events.of(rows, np.array([0, 0, 0, 1, 2, 2, 0]), 3, np.arange("2024-01", "2024-02", dtype="M8[D]"))
    assert (events.between(0, 31).tolist(), events.occasions.between(0, 31).tolist()) == ([4, 1, 2], [2, 1, 2])


def test_picking_the_worst_places_is_not_mistaken_for_an_effect():
    random = np.random.default_rng(0)
    nothing, befores = zip(*(drifting_city(random, 0) for _ in range(40)), strict=True)
    assert sum(own.observed for own in nothing) < 0.8 * sum(befores)
    assert np.mean([own.ratio.median for own in nothing]) == pytest.approx(1, abs=0.06)
    assert sum(own.verdict != UNCLEAR for own in nothing) <= 4
    planted = [drifting_city(random, 0.5)[0] for _ in range(10)]
    assert all(own.verdict == FELL for own in planted)
    assert sum(own.ratio.lower < 0.5 < own.ratio.upper for own in planted) >= 8


@pytest.mark.parametrize(("expected", "swing"), [(30, 0.0), (300, 0.01)])
def test_the_detectable_drop_is_detected_four_times_in_five(expected, swing):
    random, drop = np.random.default_rng(0), detectable_drop(expected, swing)
    counts = random.poisson(
        expected * (1 - drop) * (random.gamma(1 / swing, swing, 20_000) if swing else np.ones(20_000))
    )
    verdicts = {count: Effect.of(count, expected, swing).verdict for count in np.unique(counts)}
    assert np.mean([verdicts[count] == FELL for count in counts]) == pytest.approx(0.81, abs=0.04)
    assert np.isnan(detectable_drop(1.5, 0.1))


@pytest.mark.parametrize(("expected", "swing", "kept"), [(12, 0.0, 1), (300, 0.0, 0.4), (300, 0.02, 0.7)])
def test_the_ranges_cover_and_agree_with_the_verdict(expected, swing, kept):
    random = np.random.default_rng(0)
    without = random.poisson(expected * (random.gamma(1 / swing, swing, 3000) if swing else np.ones(3000)))
    effects = [Effect.of(count, expected, swing) for count in random.binomial(without, kept)]
    covers = [
        (own.ratio.lower < kept < own.ratio.upper, own.prevented.lower < count - own.observed < own.prevented.upper)
        for own, count in zip(effects, without, strict=True)
    ]
    assert np.mean(covers, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)
    assert all((own.verdict == FELL) == (own.prevented.lower > 0) for own in effects)


def test_before_it_starts_it_says_what_could_be_detected(town, empty_home, places):
    import_city("Town", town.sources(records()[0].drop(columns="area")))
    found = evaluate(Question("Town"), places, "2025-02-01")
    plans = pd.DataFrame(found.details["detectable"])
    assert (found.details["verdict"], found.details["ratio"]) == (UNCLEAR, None)
    assert plans["expected"].tolist() == pytest.approx([83, 167, 333], rel=0.1)
    assert f"a drop of {plans['drop'][0]:.0%} in 3 months" in found.headline
    with pytest.raises(FitError, match="12 weeks of record before the start"):
        evaluate(Question("Town"), places, "2021-02-01")


def test_every_kind_of_file_gives_the_same_places(town):
    city, ids = town.build(), tuple(np.array(IDS)[[7, 20]])
    files = {
        "a.csv": pd.DataFrame({"Note": ["1", "2"], "block group": [id.lstrip("0") for id in ids]}),
        "b.txt": "\n".join(ids),
        "titled.csv": "\n".join(["Summer 2025 patrols", "", "GEOID", *ids]),
        "c.csv": pd.DataFrame({"Area": ["tract 8-1", "Tract 21-1"]}),
        "d.gpkg": town.shapes.iloc[[7, 20]].to_crs(3435),
    }
    assert {
        name: read_places(city, town.write(content, name))["area_ids"] for name, content in files.items()
    } == dict.fromkeys(files, ids)
    pd.DataFrame({"Block group": ids}).to_excel(book := town.folder / "list.xlsx", index=False, startcol=1)
    assert read_places(city, book)["area_ids"] == ids
    assert read_places(city, town.write(ids[0], "single.txt"))["area_ids"] == ids[:1]
    points = pd.DataFrame([center(7), center(20)], columns=["lon", "lat"])
    layer = gpd.GeoDataFrame(geometry=shapely.points(points.to_numpy()), crs=4326)
    for path in (town.write(points, "e.csv"), town.write(layer, "f.geojson")):
        circles = gpd.GeoSeries.from_wkt(read_places(city, path)["shapes"], crs=4326).to_crs(32616)
        assert circles.area.tolist() == pytest.approx([np.pi * 150**2] * 2, rel=0.02)
    for content, message in (
        (f"GEOID\n{IDS[0]}\n99", 'line 3: "99" in the list is not an area'),
        (f"99\n{IDS[0]}", 'line 1: "99" in the list is not an area'),
        ("name,shape\na,b", "needs a column with the ids or names"),
        ("GEOID,lon,lat\n{},{},{}".format(IDS[7], *center(7)), "has both points and their areas, in GEOID"),
        ("lon,lat\n-80,30", "is not in Town"),
    ):
        with pytest.raises(InputError, match=message):
            read_places(city, town.write(content, "wrong.csv"))


def test_a_gap_in_the_record_is_no_quiet_spell(town, empty_home, places):
    rows = records()[0]
    rows = rows[~rows["Date Occurred"].between("2023-01-01", START)]
    import_city("Town", town.sources(rows.drop(columns="area")))
    for start in (START, "2022-07-01"):
        found = evaluate(Question("Town"), places, start).details
        before, after = found["displacement"]["counts"]["The places"]
        assert (found["verdict"], after / before) == (UNCLEAR, pytest.approx(1, abs=0.2))
        assert [plan["expected"] for plan in found["detectable"]] == pytest.approx([83, 167, 333], rel=0.15)
    with pytest.raises(FitError, match="takes 14 days on record from start to end, and this has 0"):
        evaluate(Question("Town"), places, "2023-03-01", "2023-09-01")


def test_a_saved_one_keeps_its_aim_and_its_ground_when_the_ids_move(town, empty_home, places, capsys):
    rows = records(0.5)[0].drop(columns="area")
    import_city("Town", town.sources(rows))
    saved = evaluate(Question("Town", days="fri,sat"), places, START, save="Weekends").details["observed"]
    assert saved < evaluate(Question("Town", "burglary"), initiative="Weekends").details["observed"] / 2
    town.shapes = town.shapes.assign(GEOID=IDS[::-1])
    import_city("Town", town.sources(rows))
    main(["evaluate", "Town", "--initiative", "weekends", "--json"])
    assert json.loads(capsys.readouterr().out)["observed"] == saved


def test_a_shape_counts_the_points_in_it(town, empty_home):
    rows = records(0.5)[0]
    import_city("Town", town.sources(rows.drop(columns="area")))
    path = town.write(pd.DataFrame([center(0), center(1)], columns=["lon", "lat"]), "corners.csv")
    found = evaluate(Question("Town"), path, START, "2024-06-30").details
    inside = rows["area"].isin(TREATED_AREAS) & rows["Date Occurred"].between(START, "2024-07-01")
    assert (found["verdict"], found["observed"], found["dates"]) == (FELL, inside.sum(), [START, "2024-06-30"])


def test_it_outlasts_updates_travels_in_a_backup_and_joins_the_handouts(town, empty_home, places, tmp_path):
    rows = records(0.5)[0].drop(columns="area")
    import_city("Town", town.sources(rows[:-500]))
    evaluate(Question("Town"), places, START, save="Patrols")
    with pytest.raises(InputError, match="already has an initiative"):
        evaluate(Question("Town"), places, START, save="patrols")
    city = update_city("Town", Sources(incidents=town.write(rows[-500:], "later.csv")))
    headline = evaluate(Question("Town"), initiative="patrols").headline
    assert headline.startswith("Patrols. Burglary fell in the 2 areas: about ")
    for name, is_backup in (("Restored", True), ("Shared", False)):
        export_city("Town", tmp_path / name, is_backup)
        import_city(name, Sources(archive=tmp_path / name))
    assert (initiatives.stored("Restored"), initiatives.stored("Shared")) == (initiatives.stored("Town"), {})

    run, question = Runner(city), Question("Town", "Burglary", model="glm")
    assert standard_briefing(run, question).views[-1].headline == headline
    pages = [make_view(run, Recipe("district", question, {"district": number})).findings for number in "12"]
    assert [f"Initiative: {headline}" in findings for findings in pages] == [True, False]
    assert all("The next four weeks: expect about" in " ".join(findings) for findings in pages)


def test_its_shapes_stand_in_for_areas_that_are_gone(town, empty_home, places):
    rows = records(0.5)[0].drop(columns="area")
    import_city("Town", town.sources(rows))
    before = evaluate(Question("Town"), places, START, save="Patrols").details["observed"]
    import_city("Town", replace(town.sources(rows, table=[]), areas=None, hexagons=400))
    assert evaluate(Question("Town"), initiative="Patrols").details["observed"] == before


@needs_shared
def test_dcs_ten_worst_areas_fell_back_by_themselves(real_city, town):
    city = real_city("DC")
    rows = city.incidents[city.incidents["type"].str.contains("ASSAULT") & (city.incidents["area"] >= 0)]
    worst = rows["area"][rows["time"].between("2024-01-01", "2024-08-24")].value_counts().head(10)
    found = evaluate(
        Question("DC", "assault"),
        town.write(pd.DataFrame(city.areas.loc[worst.index, ["id"]]), "worst.csv"),
        "2025-01-01",
    ).details
    after = rows["area"][rows["time"] >= "2025-01-01"].isin(worst.index).sum()
    assert (worst.sum(), after, found["observed"], found["verdict"]) == (104, 69, 69, UNCLEAR)
