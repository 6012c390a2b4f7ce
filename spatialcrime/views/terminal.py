"""Views as plain text."""

from collections.abc import Collection, Sequence

from spatialcrime.views.view import Content, Table


def as_text(contents: Sequence[Content], unlisted_tables: Collection[str] = (), remarks: Sequence[str] = ()) -> str:
    """Their words and tables. A line that several of them share is printed once."""
    said: set[str] = set()

    def paragraph(*lines: str) -> str:
        fresh = [line for line in dict.fromkeys(lines) if line and line not in said]
        said.update(fresh)
        return "\n".join(fresh)

    blocks = []
    for content in contents:
        blocks += [
            paragraph(content.headline, content.source, *content.warnings),
            paragraph(*(f"{label}: {value} ({remark})" for label, value, remark in content.tiles)),
            paragraph(*content.findings),
            *(
                _aligned(table)
                for key, table in content.tables.items()
                if len(table.frame) and not table.by_area and key not in unlisted_tables
            ),
            paragraph(*content.footnotes),
        ]
    blocks += [paragraph(*remarks), paragraph(*(line for content in contents for line in content.methods))]
    return "\n\n".join(filter(None, blocks))


def _aligned(table: Table) -> str:
    rows = [table.heads, *table.cells]
    columns = [
        [(str.rjust if numeric else str.ljust)(cell, max(map(len, column))) for cell in column]
        for column, numeric in zip(zip(*rows, strict=True), table.numeric, strict=True)
    ]
    return "\n".join([table.name, *("  ".join(row).rstrip() for row in zip(*columns, strict=True))])
