import json
import re
import shlex
from pathlib import Path

import pytest

from spatialcrime import load_city
from spatialcrime.cli import main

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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit Nowhere --crime all", 'no city named "Nowhere"'),
        ("fit Town --crime all --years last", "--years 2024"),
        ("fit Town --crime all --from 3/4/24", "like 2024-03-31"),
        ("fit Town --crime all --neighbors commuting", "no commuting data"),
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


def test_the_documented_examples_run(run, capsys):
    text = "".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    commands = re.findall(r'^spatialcrime ((?:fit|describe) "(?:Demo City|St\. Louis region)".*)$', text, re.MULTILINE)
    programs = re.findall(r"```python\n(import spatialcrime.*?)```", text, re.DOTALL)
    assert commands
    assert programs
    for command in commands:
        assert shlex.split(command)[1] in run(*shlex.split(command))
    for program in programs:
        exec(program, {})
        assert capsys.readouterr().out
