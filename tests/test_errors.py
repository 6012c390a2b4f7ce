"""An error names the option that mends it, in the terms of each interface."""

import ast
import pickle

import pytest

from spatialcrime import Sources, SpatialCrimeError
from spatialcrime.analyses.initiatives import Initiatives
from spatialcrime.cli import main
from spatialcrime.errors import AmbiguityError
from spatialcrime.options import options_of
from spatialcrime.paths import PACKAGE
from spatialcrime.runner import required
from spatialcrime.ui.city_forms.labels import LABELS, with_controls
from tests.helpers.town import offenses


@pytest.mark.parametrize(
    ("change", "flags", "controls"),
    [
        (
            lambda rows: rows.drop(columns=["Latitude", "Longitude"]),
            "See --x, --y and --id.",
            "See “Longitude or X column”, “Latitude or Y column” and “Area id column” "
            "under “Say more about the files”.",
        ),
        (
            lambda rows: rows.assign(**{"Date Occurred": rows["Date Occurred"].dt.strftime("%m/%d/%Y")}),
            "could be month or day first. Give --date-order with one of: month-first, day-first.",
            "could be month or day first.",
        ),
    ],
)
def test_the_command_names_flags_and_the_page_controls(town, empty_home, capsys, change, flags, controls):
    sources = town.sources(change(offenses(range(9), last="2024-01-09")))
    with pytest.raises(SystemExit, match="1"):
        main(["import", "Town", "--areas", str(sources.areas), "--incidents", str(sources.incidents[0])])
    assert capsys.readouterr().err.endswith(f"{flags}\n")
    with pytest.raises(SpatialCrimeError) as caught:
        town.build(*sources.incidents)
    assert with_controls(caught.value).endswith(controls)


def test_an_error_keeps_its_options_through_a_worker_and_the_cache():
    with pytest.raises(AmbiguityError) as caught:
        required(pickle.loads(pickle.dumps(AmbiguityError("Which?", "id", choices={"a": "A"}))))
    assert (str(caught.value), caught.value.options, caught.value.choices) == ("Which?", ("id",), {"a": "A"})


def test_every_option_that_an_import_blames_or_labels_exists():
    blamed = {
        argument.value
        for path in (PACKAGE / "importing").rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "").endswith("Error")
        for argument in call.args[1:]
        if isinstance(argument, ast.Constant)
    }
    assert len(blamed) > 15
    assert blamed | set(LABELS) <= {*options_of(Sources), *options_of(Initiatives)}
