import json
import re
import shlex
from pathlib import Path

import pytest

from spatialcrime import Question, load_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.cli import main
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.usefixtures("empty_home")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.fixture
def imported(town, run):
    sources = town.sources()
    options = ["--areas", sources.areas, "--incidents", *sources.incidents, "--table", *sources.table]
    return json.loads(run("import", "Town", *options, "--json"))


def test_import_and_describe(town, run, imported):
    total = len(town.incidents)
    assert imported["areas"] == 36
    assert imported["incidents"] == {"read": total, "counted": total, "left_out": {}}
    assert imported["crimes"] == {"Burglary": total}
    assert "Dates are from Date Occurred" in run("describe", "town")


def test_fit(town, run, imported):
    options = ["--crime", "all", "--years", "2024", "--covariates", "income,bars", "--model", "bym", "--json"]
    report = json.loads(run("fit", "Town", *options))
    assert (report["graph"]["areas"], report["graph"]["pairs"]) == (36, 110)
    assert set(report["coefficients"]["bars"]) == {"mean", "sd", "lower", "upper"}
    assert set(report["hyperparameters"]) == {"tau2", "sigma2"}
    assert {"dic", "waic", "elpd", "loo_mae"} <= set(report["criteria"])
    assert sum(area["fitted"] for area in report["areas"].values()) == pytest.approx(len(town.incidents), rel=0.01)


@pytest.mark.parametrize("key", MODELS)
def test_every_model_prints_as_text_and_json(run, imported, key):
    options = ["fit", "Town", "--crime", "all", "--covariates", "income,bars", "--model", key]
    assert MODELS[key].name in run(*options)
    report = json.loads(run(*options, "--json"))
    assert (report["criteria"]["dic"] is not None) == MODELS[key].is_bayesian
    assert (report["criteria"]["elpd"] is None) == key.startswith("linear")
    assert (report["effects"] is not None) == key.endswith("lag")
    assert len((report["local"] or {}).get("bars", [])) == (36 if key in ("svc", "gwpr") else 0)
    assert all(area["fitted"] > 0 for area in report["areas"].values())


def test_help_lists_the_models(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "--help"])
    assert ", ".join(MODELS) in " ".join(capsys.readouterr().out.replace("-\n", "-").split()).replace("- ", "-")


def test_sweep_and_compare_print_what_fit_does(run):
    question = ["Demo City", "--crime", "robbery", "--json"]
    one = json.loads(run("fit", *question, "--neighbors", "commuting:20", "--model", "bym"))
    sweep = json.loads(run("sweep", *question, "--model", "bym", "--cutoffs", "20,14-15"))
    assert [row["cutoff"] for row in sweep["cutoffs"]] == [14, 15, 20]
    compared = json.loads(run("compare", *question, "--models", "bym,glm", "--neighbors", "commuting:20"))
    (row,) = (row for row in compared["models"] if row["neighbors"] == "commuting:20")
    for found in (sweep["cutoffs"][-1], row):
        assert (found["dic"], found["elpd"]) == pytest.approx((one["criteria"]["dic"], one["criteria"]["elpd"]))
    assert sweep["cutoffs"][-1]["pairs"] == one["graph"]["pairs"]
    assert min(sweep["seconds"], compared["seconds"], row["se"]) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit Nowhere --crime all", 'no city named "Nowhere"'),
        ("fit Town --crime all --years last", "--years 2024"),
        ("fit Town --crime all --from 3/4/24", "like 2024-03-31"),
        ("fit Town --crime all --neighbors commuting", "no commuting data"),
        ("sweep Town --crime all", "no commuting data"),
        ("sweep Town --crime all --cutoffs 9-2", "whole numbers or ranges"),
        ("sweep 'Demo City' --crime all --cutoffs 1-999999", "from 1 to 100 cutoffs"),
        ("compare Town --crime all --models leroux,car", 'no model "car"'),
        ("compare Town --crime arson", 'no crime type "arson"'),
        ("fit Town --crime all --model gwpr --engine pymc", "not Bayesian"),
        ("fit Town --crime all --model gwpr --family negbin", "Choose from: auto, quasipoisson"),
        ("fit Town --crime all --model gwpr --bandwidth 500", "from 4 to 36 areas"),
        ("fit Town --crime all --model gwpr --bandwidth nan", "bandwidth must be"),
        ("fit Town --crime all --bandwidth 20", "Only the gwpr model"),
        ("fit Town --crime all --prior area=pc:1", "a bound from 0.01 to 100 and a chance"),
        ("fit Town --crime all --prior size=pc:1,0.01", "must be gamma"),
        ("fit 'Demo City' --crime all --model lag --neighbors commuting:3:learned", "Use leroux or bym"),
        ("fit 'Demo City' --crime all --neighbors commuting:3:young", "no column SA01"),
        ("import Town --areas missing.zip --incidents missing.csv", "There is no file missing.zip"),
        ("import 'demo city' --areas a --incidents b", "built-in"),
        ("--host 0.0.0.0", "serves only the computer that it runs on"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(imported, capsys, arguments, message):
    before = load_city("Town").fingerprint
    with pytest.raises(SystemExit, match="1"):
        main(shlex.split(arguments))
    assert message in capsys.readouterr().err
    assert load_city("Town").fingerprint == before


@pytest.mark.slow
def test_the_documented_examples_run(run, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pins.add(city := load_city("Demo City"), make_view(Runner(city), Recipe("risk", Question(city.name))))
    text = "".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    commands = re.findall(
        r'^spatialcrime ([a-z]+ "(?:Demo City|St\. Louis region)".*)$',
        text,
        re.MULTILINE,
    )
    programs = re.findall(r"```python\n(import spatialcrime.*?)```", text, re.DOTALL)
    assert commands
    assert programs
    for command in commands:
        assert shlex.split(command)[1] in run(*shlex.split(command))
    for program in programs:
        exec(program, {})
        assert capsys.readouterr().out
