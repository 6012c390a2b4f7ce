"""A briefing as a file."""

import re
import unicodedata
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from spatialcrime import audit
from spatialcrime.briefing import pins
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city.city import City
from spatialcrime.engine.fit import FAST, Progress
from spatialcrime.errors import InputError
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.views.view import View


class Format(NamedTuple):
    name: str
    module: str
    """Its `write` takes a Handout and returns the bytes. Each loads a slow library, so it is imported on use."""


FORMATS = {
    ".pdf": Format("PDF", "pdf"),
    ".pptx": Format("PowerPoint", "slides"),
    ".html": Format("web page", "web_page"),
    ".xlsx": Format("Excel", "workbook"),
    ".gpkg": Format("GeoPackage", "geopackage"),
    ".png": Format("PNG", "picture"),
}


def write_report(
    city: City, question: Question | None, out: Path, engine: str = FAST, progress: Progress | None = None
) -> dict[str, Any]:
    """The standard briefing on the question or, given none, the city's pins."""
    if (suffix := out.suffix.lower()) not in FORMATS:
        raise InputError(f"The name {out.name} must end in one of: {', '.join(FORMATS)}.")
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent} to write {out.name} in.")
    handout = pinned(city) if question is None else standard_briefing(Runner(city, engine, progress), question)
    content = render(handout, suffix)
    try:
        with audit.logged(
            "export", city.name, file=out.absolute(), views=[view.dated_source for view in handout.views]
        ):
            out.write_bytes(content)
    except OSError as error:
        raise InputError(f"{out} could not be written: {error.strerror}. Close it if it is open.") from error
    views = [{"title": view.title, "headline": view.headline, "provenance": view.source} for view in handout.views]
    return {"file": str(out), "simulated": city.simulated, "views": views, "left_out": list(handout.omissions)}


def pinned(city: City) -> Handout:
    found = pins.read(city)
    if not found:
        raise InputError(f"{city.name} has no pinned views. Pin some in the dashboard, or ask about a crime.")
    for number, pin in enumerate(found, 1):
        if pin.obstacle:
            raise InputError(f"Pin {number} on the Briefing page cannot be handed out. {pin.obstacle}")
    return Handout(city, [pin.view for pin in found if pin.view])


def render(handout: Handout, suffix: str) -> bytes:
    return import_module(f"spatialcrime.briefing.writers.{FORMATS[suffix].module}").write(handout)


def render_map(view: View, title: str) -> bytes:
    from spatialcrime.briefing.writers.picture import of_map

    return of_map(view, title)


def file_name(*words: str, suffix: str) -> str:
    """Letters, digits and hyphens, whatever the words hold."""
    parts = (re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", word)).strip("-")[:40] for word in words)
    return "-".join(filter(None, parts)).lower() + suffix
