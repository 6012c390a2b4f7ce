"""One file and one line of the registry give an analysis its call, command, JSON, cache key, pin and handouts."""

import json
import pickle
from inspect import signature

import pytest

import spatialcrime
from spatialcrime import Question, import_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.analyses.registry import ANALYSES, Entry
from spatialcrime.briefing import pins
from spatialcrime.cli import main
from spatialcrime.paths import DASHBOARD
from spatialcrime.question.question import FIELDS
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe
from tests.analyses.busiest import count_areas
from tests.briefing.test_handouts import squeezed, words
from tests.helpers.town import offenses

AREAS = [7] * 30 + [2] * 20 + [30] * 10 + [4]


@pytest.fixture
def city(town, empty_home, monkeypatch):
    monkeypatch.setitem(ANALYSES, "busiest", Entry("tests.analyses.busiest:Busiest", "List the busiest areas."))
    return import_city("Town", town.sources(offenses(AREAS)))


def test_its_command_prints_text_and_json(city, capsys):
    main(["busiest", "town", "--crime", "burglary", "--years", "2024", "--top", "2", "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert printed["areas"] == [{"Area": "Tract 8-1", "At least": 30}, {"Area": "Tract 3-1", "At least": 20}]
    assert (printed["provenance"], printed["simulated"]) == ("Town, the top 2", False)
    main(["busiest", "town", "--crime", "all"])
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[-1].split()) == ("Tract 8-1 is the busiest.", ["Tract", "31-1", "10"])


def test_its_python_call_takes_and_documents_its_options(city):
    assert spatialcrime.busiest(Question("Town"), 2).table["At least"].tolist() == [30, 20]
    assert list(signature(spatialcrime.busiest).parameters) == ["question", "top"]
    assert "top: how many areas to list" in spatialcrime.busiest.__doc__


def test_its_view_is_pinned_and_printed(city, tmp_path):
    pins.add(city, make_view(Runner(city), Recipe("busiest", Question("Town"), {"top": 2})))
    spatialcrime.report("Town", pdf := tmp_path / "pins.pdf")
    printed = squeezed(words(pdf.read_bytes(), ".pdf")).casefold()
    for line in ("Where it is busiest", "Tract 8-1 is the busiest.", "Tract 3-1 20"):
        assert squeezed(line).casefold() in printed
    assert squeezed("Tract 31-1").casefold() not in printed


def test_its_cache_key_ignores_the_model_and_survives_the_trip_to_a_worker():
    request = count_areas(Question("Town", "Burglary"))
    assert request == count_areas(Question("Town", "Burglary", model="bym")) == pickle.loads(pickle.dumps(request))
    assert request != count_areas(Question("Town", "Burglary", "2024-03-01"))


def test_the_manual_shows_this_very_file():
    source = (DASHBOARD / "tests/analyses/busiest.py").read_text(encoding="utf-8")
    assert source[source.index("@computation") :] in (DASHBOARD / "docs/architecture.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fit", ["engine"]),
        ("sweep", ["cutoffs", "engine"]),
        ("compare", ["models", "study", "engine"]),
        ("spots", ["against", "engine"]),
        ("recent", []),
        ("screen", ["engine"]),
        ("districts", ["layer", "engine"]),
        ("mobility", ["test_year", "routing", "fewest_residents", "fewest_check_ins"]),
    ],
)
def test_the_documented_calls_keep_their_parameters_in_order(name, options):
    call = getattr(spatialcrime, name)
    assert list(signature(call).parameters) == ["question", *options]
    assert pickle.loads(pickle.dumps(call)) is call


def test_no_two_analyses_share_a_kind_of_view():
    keys = [key for entry in ANALYSES.values() for key in entry.load().kinds]
    assert len(keys) == len(set(keys)) == 23


def test_every_field_of_a_question_survives_its_address():
    question = Question(
        *("A city", ("a", "b"), "2024-01-02", "2024-03-04", "soi", (), "land", "gwpr", "poisson", True),
        *(("area=pc:1,0.01", "size=gamma:1,1"), "fixed-gaussian", 1234.5, "month", "smooth"),
        *(("A=b,c", "D=e"), "22-4", ("fri", "sat")),
    )
    parameters = question.to_parameters()
    assert list(parameters) == [option.name for option in FIELDS.values()]
    assert (parameters["from"], parameters["covariates"], parameters["bandwidth"]) == (
        ["2024-01-02"],
        ["none"],
        ["1234.5"],
    )
    assert Question.from_parameters(parameters) == question
    assert Question("A city").to_parameters() == {"city": ["A city"]}
