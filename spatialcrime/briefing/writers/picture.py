"""One map as a PNG that can stand alone, with its finding above and its question below."""

from spatialcrime.briefing.drawing.canvas import GRAY, Canvas, png
from spatialcrime.briefing.drawing.maps import draw_map
from spatialcrime.briefing.handout import Handout
from spatialcrime.errors import InputError
from spatialcrime.views.view import View

WIDTH, HEIGHT, MARGIN, POINTS = 10, 8, 0.3, 10


def write(handout: Handout) -> bytes:
    for view in handout.views:
        for title in view.maps:
            return of_map(view, title)
    raise InputError("None of these views has a map. Choose another format, such as .pdf.")


def of_map(view: View, title: str) -> bytes:
    canvas, width, top = Canvas(WIDTH, HEIGHT, POINTS), WIDTH - 2 * MARGIN, HEIGHT - MARGIN
    top -= canvas.write(MARGIN, top, canvas.wrapped(view.headline, width, 1.45), 1.3, weight="bold") + 0.06
    details = " · ".join(filter(None, [title, view.provenance]))
    top -= canvas.write(MARGIN, top, canvas.wrapped(details, width), color=GRAY) + 0.1
    notes = "\n".join(canvas.wrapped(line, width, 0.8) for line in [*view.warnings, *view.footnotes, view.dated_source])
    bottom = MARGIN + canvas.depth(notes, 0.8)
    canvas.write(MARGIN, bottom - 0.08, notes, 0.8, color=GRAY)
    draw_map(canvas, (MARGIN, bottom, width, top - bottom), view.boundaries, view.maps[title])
    return png(canvas.figure)
