"""A handout as 16:9 slides. Words and tables are PowerPoint's own, so they can be edited; maps are pictures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from math import ceil

from spatialcrime.briefing import layout
from spatialcrime.briefing.drawing.canvas import ACCENT, GRAY
from spatialcrime.briefing.drawing.charts import chart_picture, natural_height
from spatialcrime.briefing.drawing.maps import map_picture
from spatialcrime.briefing.handout import METHODS, SUMMARY, Handout
from spatialcrime.briefing.layout import Block
from spatialcrime.briefing.writers.slide_deck import HEIGHT, TILE_HEIGHT, WIDTH, Box, Deck, Line, depth, shrunk
from spatialcrime.views.view import View

PAGE = Box(0.55, 0.35, WIDTH - 1.1, HEIGHT - 0.55)
MOST_ROWS, MOST_FINDINGS, GAP, KICKER = 14, 7, 0.12, 0.3


def write(handout: Handout) -> bytes:
    deck = Deck(handout.title)
    title = shrunk([Line(handout.title, 40, bold=True)], PAGE.width - 1, 1.5)[0]
    deck.add_slide(title, box := Box(PAGE.left + 0.5, 3.05, PAGE.width - 1, depth([title], PAGE.width - 1)))
    deck.words([Line(" ", 6, after=0)], Box(PAGE.left + 0.5, 2.75, 1.4, 0.1), ACCENT)
    deck.words([Line(handout.subtitle, 18, GRAY)], box._replace(top=box.top + box.height, height=0.5))
    for views in _even_parts(handout.views, MOST_FINDINGS) if len(handout.views) > 1 else []:
        lines = [(Line(v.title, 14, ACCENT, True, 0), Line(v.headline, 19, after=0.7)) for v in views]
        deck.words([line for pair in lines for line in pair], _plain_slide(deck, SUMMARY, handout.title))
    for view in handout.views:
        for number, row in enumerate(_slides(view)):
            _fill_slide(deck, view, row, is_first=not number)
    for heading, statements in handout.closing.items():
        body = _plain_slide(deck, heading, METHODS)
        deck.words([Line(statement, 18, after=0.7) for statement in statements], body)
    return deck.content()


def _even_parts[T](items: Sequence[T], most: int) -> list[tuple[T, ...]]:
    """So that no slide is left with one line."""
    return list(batched(items, ceil(len(items) / ceil(len(items) / most)), strict=False))


def _plain_slide(deck: Deck, title: str, part: str) -> Box:
    _add_slide(deck, part, Line(title, 24, bold=True), 0.5)
    return PAGE.below(1)


def _add_slide(deck: Deck, part: str, title: Line, height: float, notes: str = "") -> None:
    deck.add_slide(title, PAGE.below(KICKER)._replace(height=height), notes)
    deck.words([Line(part, 14, ACCENT, True, 0)], PAGE._replace(height=KICKER))


def _slides(view: View) -> list[list[Block]]:
    """A long table runs on over further slides."""
    slides = []
    for row in layout.rows_of(view) or [[]]:
        parts = [_pieces(block) for block in row]
        slides += [[first for first, *_ in parts], *([piece] for pieces in parts for piece in pieces[1:])]
    return slides


def _pieces(block: Block) -> list[Block]:
    if block.kind != layout.TABLE:
        return [block]
    table = block.content
    frames = (table.frame.iloc[list(rows)] for rows in _even_parts(range(len(table.frame)), MOST_ROWS))
    return [block._replace(content=replace(table, frame=frame)) for frame in frames]


def _fill_slide(deck: Deck, view: View, row: list[Block], is_first: bool) -> None:
    box = _heading(deck, view, is_first)
    tiles, beside = view.tiles if is_first else (), layout.tiles_beside_map(view)
    if tiles and not beside:
        deck.tiles(tiles, box)
        box = box.below(TILE_HEIGHT + GAP)
    for block, part in zip(row, box.split(len(row) or 1, 0.35), strict=False):
        if tiles and beside and block.kind != layout.MAPS:
            deck.tiles(tiles, part)
            part = part.below(TILE_HEIGHT + GAP)
        _place(deck, view, block, part)


def _heading(deck: Deck, view: View, is_first: bool) -> Box:
    """Adds the slide, with the words above and below. Returns the room between them."""
    title = shrunk([Line(view.headline, 24, bold=True, after=0.1)], PAGE.width, 0.9)[0]
    box, height = PAGE.below(KICKER), depth([title], PAGE.width)
    notes = [view.note, *view.findings, *view.warnings, *view.footnotes, *view.methods, view.dated_source]
    _add_slide(deck, view.title, title, height, "\n".join(filter(None, notes)))
    under = [Line(view.provenance, 13, GRAY, after=0.2)]
    if is_first:
        under += [Line(line, 16, ACCENT, after=0.15) for line in layout.lead(view)]
        under += [Line(f"Caution: {warning}", 13, "#7a5200", after=0.15) for warning in view.warnings]
    box, height = box.below(height), min(depth(under, PAGE.width), 1.5)
    deck.words(under, box._replace(height=height))
    box = box.below(height + GAP)
    foot = [Line(line, 9, GRAY, after=0) for line in (" ".join(view.footnotes), view.dated_source) if line]
    height = min(depth(foot, PAGE.width), 0.8)
    deck.words(foot, box.below(box.height - height))
    return box._replace(height=box.height - height - GAP)


def _place(deck: Deck, view: View, block: Block, box: Box) -> None:
    content = block.content
    if block.kind == layout.MAPS:
        for (title, state), part in zip(content.items(), box.split(len(content), 0.15), strict=True):
            if title:
                deck.words([Line(title, 14, bold=True, after=0)], part._replace(height=0.3))
                part = part.below(0.3)
            picture = map_picture(view.boundaries, state, part.width, part.height, 10.5 if len(content) < 3 else 8)
            deck.picture(picture, part, f"Map: {state['title']}")
    elif block.kind == layout.WORDS:
        deck.words([Line(line, 19, after=0.7) for line in content], box.below(0.15))
    elif block.kind == layout.CHART:
        box = box._replace(height=min(box.height, max(natural_height(content, 16), 2.6)))
        points = min(12, 12 * box.height / natural_height(content, 11))
        deck.picture(chart_picture(content, box.width, box.height, points), box, f"Chart: {view.title}")
    else:
        deck.words([Line(content.name, 14, bold=True, after=0)], box._replace(height=0.3))
        deck.table([content.heads, *content.cells], content.numeric, content.lengths, box.below(0.32))
