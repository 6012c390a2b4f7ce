"""How a view's parts share a wide screen. The slides, the presentation and the web page are laid out alike."""

from typing import Any, NamedTuple

from spatialcrime.views.view import View

MAPS, WORDS, CHART, TABLE = "maps", "words", "chart", "table"
NARROW_TABLE = 95
"""In characters."""


class Block(NamedTuple):
    kind: str
    content: Any
    """The maps by title, the findings, a chart or a Table."""
    wide: bool = False


def rows_of(view: View) -> list[list[Block]]:
    """A wide block has a row to itself, and others go in pairs."""
    panels = [
        *([Block(MAPS, view.maps, len(view.maps) > 1)] if view.maps else []),
        *([Block(WORDS, view.findings)] if len(view.findings) > 1 else []),
        *(Block(CHART, chart) for chart in view.charts),
        *(Block(TABLE, table, sum(table.lengths) > NARROW_TABLE) for table in view.printed_tables),
    ]
    rows: list[list[Block]] = []
    for block in panels:
        if rows and len(rows[-1]) == 1 and not (block.wide or rows[-1][0].wide):
            rows[-1].append(block)
        else:
            rows.append([block])
    return rows


def lead(view: View) -> list[str]:
    """What stands under the headline: the analyst's note, and a finding too short to need a block."""
    return [line for line in [view.note, *(view.findings if len(view.findings) == 1 else [])] if line]


def tiles_beside_map(view: View) -> bool:
    """Whether the tiles stand beside the map, and not across the top."""
    return len(view.maps) == 1 and len(rows_of(view)[0]) == 2
