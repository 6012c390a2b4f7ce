"""The import direction that docs/architecture.md describes, and what holds for every control."""

import ast
import re
import subprocess
import sys
from inspect import signature

import streamlit as st

from spatialcrime.paths import DASHBOARD, PACKAGE

ORDER = ["privacy", "cities", "downloads", "neighbors", "models", "inference", "analyses", "present", "briefing", "ui"]


def test_a_part_imports_only_earlier_parts_and_only_ui_imports_streamlit():
    for position, part in enumerate(ORDER):
        source = "".join(path.read_text(encoding="utf-8") for path in (PACKAGE / part).glob("*.py"))
        imported = set(re.findall(r"(?:from|import) spatialcrime\.(\w+)", source))
        assert imported, part
        assert imported.isdisjoint(ORDER[position + 1 :]), part
        assert ("import streamlit" in source) == (part == "ui")


def test_records_reach_an_analysis_only_as_protected_counts():
    """The others read only times, which say which dates the whole city covers, or points, which none of them has."""
    readers = {
        f"{part}/{path.name}"
        for part in ORDER[ORDER.index("neighbors") :]
        for path in (PACKAGE / part).glob("*.py")
        if re.search(
            r"city\.(incidents|dropped|count_history|counts)\b(?! is |$)", path.read_text(encoding="utf-8"), re.M
        )
    }
    assert readers == {"analyses/counts.py", "analyses/crimes.py", "present/data_check.py"}


def test_the_engines_know_nothing_of_privacy():
    for path in [*(PACKAGE / "models").glob("*.py"), *(PACKAGE / "inference").glob("*.py")]:
        assert "spatialcrime.privacy" not in path.read_text(encoding="utf-8")


def test_the_first_page_waits_for_no_library_that_it_does_not_use():
    program = "import sys, spatialcrime.briefing.kinds, spatialcrime.inference.fast; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=PACKAGE.parent).split()
    assert {"scipy.stats", "scipy.optimize", "sklearn", "matplotlib", "libpysal", "pymc"}.isdisjoint(loaded)


def test_every_input_has_a_visible_label_and_help():
    inputs = r"selectbox|multiselect|radio|toggle|checkbox|popover|\w+_(input|area|slider|control|uploader)"
    for path in [*(DASHBOARD / "pages").glob("*.py"), *(PACKAGE / "ui").glob("*.py")]:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = getattr(getattr(call, "func", None), "attr", "")
            if re.fullmatch(inputs, name) and hasattr(st, name):
                given = {
                    *list(signature(getattr(st, name)).parameters)[: len(call.args)],
                    *(k.arg for k in call.keywords),
                }
                # None stands for **options.
                assert given & {"help", None}, (path.name, call.lineno)
                assert "label_visibility" not in given, (path.name, call.lineno)
