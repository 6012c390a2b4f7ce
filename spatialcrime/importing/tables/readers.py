"""Any tabular file -> Sheets, by its kind."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyarrow import parquet

from spatialcrime.errors import InputError
from spatialcrime.importing.tables.limits import check_file, check_parquet, refusing_damage
from spatialcrime.importing.tables.map_files import is_map_file, read_shapes
from spatialcrime.importing.tables.sheet import Piece, Sheet, as_sheet
from spatialcrime.importing.tables.text_files import text_pieces
from spatialcrime.importing.tables.workbooks import read_workbook

PIECE_ROWS, MOST_CELLS = 200_000, 2**29


def read_sheet(path: Path, may_be_list: bool = False) -> Sheet:
    """A list is a table of one column, which otherwise means that the separator is not a usual one."""
    with closing(pieces(path, may_be_list)) as own:
        sheets = [piece() for piece in own]
    return Sheet(path.name, pd.concat([sheet.cells for sheet in sheets]), sheets[0].separator)


def pieces(path: Path, may_be_list: bool = False) -> Generator[Piece]:
    """The file stays open until they run out, or are closed."""
    with refusing_damage(path.name):
        check_file(path)
        if path.suffix.lower() == ".parquet":
            yield from _parquet_pieces(path)
        elif path.suffix.lower() in (".xlsx", ".xlsm"):
            yield partial(read_workbook, path, may_be_list)
        elif is_map_file(path):
            yield partial(_read_layer, path)
        else:
            yield from text_pieces(path, may_be_list)


def _parquet_pieces(path: Path) -> Iterator[Piece]:
    with parquet.ParquetFile(path) as file:
        about, first_line = file.metadata, 1
        check_parquet(path, about)
        if not 0 < about.num_rows * about.num_columns <= MOST_CELLS:
            raise InputError(
                f"{path.name} has {about.num_rows:,} rows. It needs some, and at most {MOST_CELLS:,} cells."
            )
        for batch in file.iter_batches(-(-about.num_rows // max(about.num_rows // PIECE_ROWS, 1))):
            yield partial(as_sheet, path.name, batch.to_pandas(ignore_metadata=True), first_line)
            first_line += len(batch)


def _read_layer(path: Path) -> Sheet:
    """Its columns, and the coordinates of the shapes that are one point: in degrees, if their system is known."""
    layer = read_shapes(path)
    if layer.empty:
        raise InputError(f"{path.name} has no rows.")
    if not isinstance(layer, gpd.GeoDataFrame):
        return as_sheet(path.name, layer)
    shapes = (layer.to_crs("EPSG:4326") if layer.crs and not layer.crs.is_geographic else layer).geometry.to_numpy()
    points = shapely.get_geometry(np.where(shapely.get_num_coordinates(shapes) == 1, shapes, None), 0)
    position = {"Shape X": shapely.get_x(points), "Shape Y": shapely.get_y(points)}
    return as_sheet(path.name, pd.DataFrame(layer.drop(columns=layer.geometry.name)).assign(**position))
