"""A briefing's formats, and its content in each."""

import re
import unicodedata
from importlib import import_module
from typing import NamedTuple

from spatialcrime.briefing.handout import Handout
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


def render(handout: Handout, suffix: str) -> bytes:
    return import_module(f"spatialcrime.briefing.writers.{FORMATS[suffix].module}").write(handout)


def render_map(view: View, title: str) -> bytes:
    from spatialcrime.briefing.writers.picture import of_map

    return of_map(view, title)


def file_name(*words: str, suffix: str) -> str:
    """Letters, digits and hyphens, whatever the words hold."""
    parts = (re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", word)).strip("-")[:40] for word in words)
    return "-".join(filter(None, parts)).lower() + suffix
