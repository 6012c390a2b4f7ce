"""The import direction of docs/architecture.md, what is written in one place only, and what holds for every control."""

import ast
import re
import subprocess
import sys
from collections import Counter
from inspect import signature

import streamlit as st

from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.paths import DASHBOARD, PACKAGE

# A part imports only those before it. The other top-level modules are small things that all may use.
ORDER = [
    *("engine", "privacy", "city", "importing", "question", "results", "views", "runner", "analyses", "briefing"),
    *("api", "ui", "cli"),
]
ANALYSIS_ORDER = [
    "spots",
    "screen",
    "recent",
    "when",
    "outlook",
    "backtest",
    "initiatives",
    "districts",
    "factors",
    "risk",
    "commuting",
    "compare",
    "mobility",
]
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
PAGES = {f"pages/{path.name}": path.read_text(encoding="utf-8") for path in (DASHBOARD / "pages").glob("*.py")}


def nodes(source, kind):
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, kind)]


def imports(source):
    """Each as a dotted name, down to the thing that is imported."""
    names = [alias.name for node in nodes(source, ast.Import) for alias in node.names]
    return names + [f"{node.module}.{alias.name}" for node in nodes(source, ast.ImportFrom) for alias in node.names]


def upward_imports(prefix, order):
    """The files of each part, at any depth, that import a later part."""
    found = []
    for position, part in enumerate(order):
        files = [name for name in SOURCES if re.match(rf"{prefix}{part}[/.]", name)]
        assert files, part
        later = tuple(f"spatialcrime/{prefix}{other}.".replace("/", ".") for other in order[position + 1 :])
        found += [(name, used) for name in files for used in imports(SOURCES[name]) if f"{used}.".startswith(later)]
    return found


def test_a_part_imports_only_earlier_parts():
    assert {name.split("/")[0] for name in SOURCES if "/" in name} <= set(ORDER)
    assert upward_imports("", ORDER) == []
    assert upward_imports("", ORDER[::-1])


def test_the_analyses_import_each_other_one_way():
    assert {name.split("/")[1] for name in SOURCES if re.match(r"analyses/\w+/", name)} == set(ANALYSIS_ORDER)
    assert upward_imports("analyses/", ANALYSIS_ORDER) == []


def test_the_engine_imports_nothing_of_the_package_but_its_errors():
    used = {
        name.split(".")[1]
        for file, source in SOURCES.items()
        if file.startswith("engine/")
        for name in imports(source)
        if name.startswith("spatialcrime.")
    }
    assert used == {"engine", "errors"}


def test_only_the_ui_imports_streamlit():
    users = {
        name.split("/")[0]
        for name, source in SOURCES.items()
        if any(used.startswith("streamlit") for used in imports(source))
    }
    assert users == {"ui"}


def test_records_reach_an_analysis_only_as_protected_counts():
    """The others read only what the whole city covers and which rows are chosen, or points, which none of them has."""
    reads = re.compile(r"city\.(incidents|dropped|count_history|counts)\b(?! is |$)", re.M)
    readers = {
        name
        for name, source in (SOURCES | PAGES).items()
        if not name.startswith(("city/", "importing/")) and reads.search(source)
    }
    assert readers == {"question/counts.py", "question/crimes.py", "question/selecting.py", "views/city/data_check.py"}


def test_only_the_catalog_spells_a_models_key():
    """A web service's reply has a field called "error" too."""
    spelled = {
        (name, node.value)
        for name, source in (SOURCES | PAGES).items()
        for node in nodes(source, ast.Constant)
        if node.value in list(MODELS)
    }
    assert {name for name, _ in spelled - {("importing/downloads/web.py", "error")}} == {"engine/models/catalog.py"}


def test_only_the_command_line_names_its_flags():
    named = {
        name
        for name, source in (SOURCES | PAGES).items()
        for node in nodes(source, ast.Constant)
        if re.search(r"(^|[ (])--[a-z]", str(node.value))
    }
    assert {name for name in named if not name.startswith("cli/")} == {"ui/server/start.py"}


def test_no_two_classes_share_a_name():
    names = Counter(node.name for source in SOURCES.values() for node in nodes(source, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def loaded_by(*modules):
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True, cwd=PACKAGE.parent).split())


def test_the_first_page_waits_for_no_library_that_it_does_not_use():
    loaded = loaded_by("spatialcrime.analyses.risk", "spatialcrime.ui.jobs.page_runner", "spatialcrime.ui.server.start")
    unused = {"scipy.stats", "scipy.optimize", "sklearn", "matplotlib", "libpysal", "pymc"}
    assert loaded.isdisjoint({*unused, "spatialcrime.ui.server.sign_in"})


def test_the_command_line_loads_nothing_before_it_knows_the_command():
    assert loaded_by("spatialcrime.cli").isdisjoint({"numpy", "pandas"})
    assert loaded_by("spatialcrime.analyses.risk").isdisjoint({"folium", "streamlit"})


def test_every_input_has_a_visible_label_and_help():
    inputs = r"selectbox|multiselect|radio|toggle|checkbox|popover|\w+_(input|area|slider|control|uploader)"
    for path in [*(DASHBOARD / "pages").glob("*.py"), *(PACKAGE / "ui").rglob("*.py")]:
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
