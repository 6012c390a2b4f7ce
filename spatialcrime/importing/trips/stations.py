"""Station tables -> the area that each station is in."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.placing import Placer, check_placed
from spatialcrime.importing.sources import File
from spatialcrime.importing.tables.ids import id_keys
from spatialcrime.importing.tables.readers import read_sheet
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.importing.trips.columns import STATION
from spatialcrime.text import listed

NOWHERE = UNPLACED - 1
"""In place of an area, for a row that does not say where it is. UNPLACED is somewhere outside the city."""
KEYS = (rf"{STATION}(id|code|no|number)?", rf"{STATION}?(short)?name", r"(area|location|zone)?id|code|number")


class Stations:
    def __init__(self, paths: Sequence[File], placer: Placer) -> None:
        by_column: dict[str, list[pd.Series]] = {}
        for path in paths:
            sheet = read_sheet(Path(path))
            if not (keys := sheet.matching(*KEYS)):
                raise InputError(f"{sheet.name} needs a station id or name. Its columns are: {listed(sheet.columns)}.")
            plain = sheet.cells.rename(columns=lambda name: re.sub(rf"(?i)^{STATION}[\W_]*(?=l[aon])", "", name))
            placed = placer.place(Sheet(sheet.name, plain, sheet.separator), by_coordinates=False)
            check_placed(sheet.name, sheet.columns, bool(placed.notes), placed.area, placed.has_location)
            for key in keys:
                areas = pd.Series(placed.area, id_keys(sheet[key]))[placed.has_location & (sheet[key] != "").to_numpy()]
                by_column.setdefault("name" if "name" in key.lower() else key.lower(), []).append(areas)
        self._tables = [
            pd.concat(parts).rename_axis("key").reset_index(name="area").drop_duplicates()
            for parts in by_column.values()
        ]

    def areas(self, end: Sheet) -> np.ndarray | None:
        """Each row's area, by whichever of this end's columns finds the most stations. None if none finds any."""
        best, found = 0, None
        for column in end.matching(*KEYS) if self._tables else []:
            codes, distinct = pd.factorize(end[column])
            keys = id_keys(pd.Series(distinct))
            for table in self._tables:
                if (matches := keys.isin(table["key"]).to_numpy()[codes].sum()) > best:
                    best, found = matches, (column, codes, keys, table)
        if found is None:
            return None
        column, codes, keys, table = found
        if (twice := keys.isin(table["key"][table["key"].duplicated()]).to_numpy()[codes]).any():
            raise end.fault(column, twice, "is listed in two different areas. Keep one row for each station.")
        return keys.map(table.drop_duplicates("key").set_index("key")["area"]).fillna(NOWHERE).to_numpy("int32")[codes]
