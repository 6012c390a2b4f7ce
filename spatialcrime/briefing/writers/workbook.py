"""A handout as an Excel workbook: its words on the first sheet, then a sheet for each table."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from spatialcrime.briefing.handout import Handout
from spatialcrime.views.spreadsheet import for_spreadsheet
from spatialcrime.views.view import Table

_FIRST_ROW = 4


def write(handout: Handout) -> bytes:
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        about = Table("About", pd.DataFrame(handout.statements(), columns=["Part", "Kind", "Text"]))
        sheet = _sheet(book, "About", about, handout.title, [handout.subtitle])
        sheet.set_column(2, 2, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        for number, view in enumerate(handout.views, 1):
            for place, table in enumerate(table for table in view.tables.values() if len(table.frame)):
                name = re.sub(r"[^\w ,.%-]", "", f"{number}.{place + 1} {table.name}")[:31].strip()
                table = replace(table, frame=for_spreadsheet(table.frame, view.boundaries.id_by_label))
                _sheet(book, name, table, f"{view.title}: {table.name}", [view.headline, view.dated_source])
    return file.getvalue()


def _sheet(book: Workbook, name: str, table: Table, title: str, lines: list[str]) -> Any:
    sheet = book.add_worksheet(name)
    _write_text(sheet, 0, 0, title, book.add_format({"bold": True, "font_size": 13}))
    for row, line in enumerate(lines, 1):
        _write_text(sheet, row, 0, line)
    heading = book.add_format({"bold": True, "bg_color": "#e3e9f1", "bottom": 1})
    for column, (head, values) in enumerate(table.frame.items()):
        _write_text(sheet, _FIRST_ROW, column, str(head), heading)
        sheet.set_column(column, column, min(max(table.lengths[column], len(str(head)) + 4), 60))
        decimals = table.decimals.get(str(head), 2) if values.dtype.kind == "f" else 0
        style = book.add_format({"num_format": f"#,##0.{'0' * decimals}".rstrip(".")})
        for row, value in enumerate(values, _FIRST_ROW + 1):
            if pd.isna(value):
                continue
            if values.dtype.kind in "fiu" and np.isfinite(value):
                sheet.write_number(row, column, value, style)
            else:
                _write_text(sheet, row, column, str(value))
    sheet.freeze_panes(_FIRST_ROW + 1, 0)
    sheet.autofilter(_FIRST_ROW, 0, _FIRST_ROW + len(table.frame), len(table.heads) - 1)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Never as a formula or a link. XlsxWriter would still copy text between <r> and </r> into the file as XML."""
    sheet.write_string(row, column, text + (" " if text.endswith("</r>") else ""), style)
