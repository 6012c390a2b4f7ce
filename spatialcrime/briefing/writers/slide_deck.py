"""Putting words, tables and pictures on 16:9 slides. Lengths are in inches."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt

from spatialcrime.briefing.drawing.canvas import GRAY, INK
from spatialcrime.views.tiles import Tile

WIDTH, HEIGHT = 40 / 3, 7.5
PALE, TILE_HEIGHT = "#f1f4f8", 0.95
_TITLE_ONLY = 5
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Any]:
        return [Inches(length) for length in self]

    def below(self, depth: float) -> Box:
        return self._replace(top=self.top + depth, height=self.height - depth)

    def split(self, count: int, gap: float) -> list[Box]:
        width = (self.width - gap * (count - 1)) / count
        return [self._replace(left=self.left + number * (width + gap), width=width) for number in range(count)]


class Line(NamedTuple):
    text: str
    points: float
    color: str = INK
    bold: bool = False
    after: float = 0.3
    """The space below it, in lines."""


def depth(lines: Sequence[Line], width: float) -> float:
    """Errs on the long side, since the viewer's font decides."""
    rows = (
        sum(
            len(textwrap.wrap(part, int(width * 72 / ((0.53 if line.bold else 0.49) * line.points)))) or 1
            for part in line.text.split("\n")
        )
        for line in lines
    )
    return sum((count + line.after) * 1.2 * line.points / 72 for count, line in zip(rows, lines, strict=True))


def shrunk(lines: Sequence[Line], width: float, height: float) -> list[Line]:
    """Small enough to fit."""
    lines = list(lines)
    while depth(lines, width) > height and min(line.points for line in lines) > 6:
        lines = [line._replace(points=line.points * 0.95) for line in lines]
    return lines


class Deck:
    """Everything goes on the slide that was added last."""

    def __init__(self, title: str) -> None:
        self.file: Any = Presentation()
        _widen(self.file)
        properties = self.file.core_properties
        properties.title, properties.last_modified_by, properties.comments = title[:255], "", ""

    def add_slide(self, title: Line, box: Box, notes: str = "") -> None:
        self.slide = self.file.slides.add_slide(self.file.slide_layouts[_TITLE_ONLY])
        heading = self.slide.shapes.title
        heading.left, heading.top, heading.width, heading.height = box.lengths
        _fill(heading.text_frame, [title])
        if notes:
            self.slide.notes_slide.notes_text_frame.text = notes

    def words(self, lines: Sequence[Line], box: Box, fill: str = "") -> None:
        if not lines:
            return
        shape, margin = self.slide.shapes.add_textbox(*box.lengths), (0.1 if fill else 0)
        _fill(shape.text_frame, shrunk(lines, box.width - 2 * margin, box.height), margin)
        if fill:
            _shade(shape.fill, fill)
            shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE

    def tiles(self, tiles: Sequence[Tile], box: Box) -> None:
        for (label, value, remark), part in zip(tiles, box.split(len(tiles), 0.08), strict=True):
            lines = [
                Line(label, 12, GRAY, after=0),
                Line(value, 22, bold=True, after=0),
                Line(remark, 12, GRAY, after=0),
            ]
            self.words(lines, part._replace(height=TILE_HEIGHT), PALE)

    def picture(self, content: bytes, box: Box, about: str) -> None:
        shape = self.slide.shapes.add_picture(io.BytesIO(content), *box.lengths)
        shape.element.xpath(".//p:cNvPr")[0].set("descr", "".join(filter(str.isprintable, about)))

    def table(self, rows: Sequence[Sequence[str]], numeric: Sequence[bool], shares: Sequence[float], box: Box) -> None:
        """The first row is the heading. `shares` are the columns' lengths, in characters."""
        height = min(box.height / len(rows), 0.42)
        points = max(min(15, 42 * height, 72 * box.width / (0.53 * sum(shares))), 8)
        place = box._replace(height=height * len(rows))
        table = self.slide.shapes.add_table(len(rows), len(shares), *place.lengths).table
        table._tbl.tblPr[0].text = _PLAIN_TABLE
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Inches(box.width * share / sum(shares))
        for number, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
            for cell, text, is_number, after_number in zip(row.cells, texts, numeric, [False, *numeric], strict=False):
                _fill(cell.text_frame, [Line(text, points, INK if number else GRAY, not number, 0)])
                cell.text_frame.paragraphs[0].alignment = PP_ALIGN.RIGHT if is_number else PP_ALIGN.LEFT
                cell.margin_top = cell.margin_bottom = 0
                cell.margin_left, cell.margin_right = Inches(0.2 if after_number > is_number else 0.06), Inches(0.06)
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                if number % 2 == 0:
                    _shade(cell.fill, "#f6f8fa" if number else "#e3e9f1")

    def content(self) -> bytes:
        _list_notes_master(self.file)
        self.file.save(file := io.BytesIO())
        return file.getvalue()


def _widen(file: Any) -> None:
    """The library's template is 4:3, and says so."""
    stretch = Inches(WIDTH) / file.slide_width
    file.slide_width, file.slide_height = Inches(WIDTH), Inches(HEIGHT)
    # PowerPoint's own 16:9 has no named type either.
    del file.element.sldSz.attrib["type"]
    for part in (file.slide_master, *file.slide_layouts):
        for frame in part.element.xpath(".//p:sp/p:spPr/a:xfrm"):
            frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)


def _list_notes_master(file: Any) -> None:
    """The format wants the notes master listed, and the library does not list it."""
    relation = file.part.relate_to(file.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    listing = f'<p:notesMasterIdLst {nsdecls("p", "r")}><p:notesMasterId r:id="{relation}"/></p:notesMasterIdLst>'
    file.element.sldMasterIdLst.addnext(parse_xml(listing))


def _fill(frame: Any, lines: Sequence[Line], margin: float = 0) -> None:
    frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.TOP
    frame.margin_left = frame.margin_right = Inches(margin)
    frame.margin_top = frame.margin_bottom = 0
    for number, line in enumerate(lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.text, paragraph.alignment = line.text, PP_ALIGN.LEFT
        paragraph.space_after = Pt(1.2 * line.points * line.after * (number < len(lines) - 1))
        for font in [paragraph.font, *(run.font for run in paragraph.runs)]:
            font.name = "Arial"
            font.size, font.bold = Pt(round(2 * line.points) / 2), line.bold
            font.color.rgb = RGBColor.from_string(line.color[1:])


def _shade(fill: Any, color: str) -> None:
    fill.solid()
    fill.fore_color.rgb = RGBColor.from_string(color[1:])
