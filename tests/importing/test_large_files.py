"""Files that are large, in several sheets or in pieces."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from spatialcrime.errors import InputError
from spatialcrime.importing.tables import limits, readers, text_files
from tests.helpers.town import mixed, per_area

pytestmark = pytest.mark.usefixtures("empty_home")


def test_no_row_of_a_workbook_or_after_a_stray_quote_is_lost(town):
    with pd.ExcelWriter(path := town.folder / "years.xlsx") as book:
        pd.DataFrame({"About": ["Printed by records"]}).to_excel(book, sheet_name="Notes", index=False)
        town.incidents[:100].to_excel(book, sheet_name="First", index=False)
        town.incidents[100:].to_excel(book, sheet_name="Second", index=False, startrow=2)
    assert per_area(town.build(path)) == town.counts.tolist()
    text = (
        town.incidents.assign(Place="bar").to_csv(index=False, lineterminator="\n").replace(",bar\n", ',"Big Joe\n', 1)
    )
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        town.build(town.write(text, "quote.csv"))


@pytest.mark.parametrize("name", ["big.csv.gz", "big.zip", "big.xlsx"])
def test_a_file_that_unpacks_too_far_is_refused(town, monkeypatch, name):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 2**16)
    content, path = b"a,b\n" + b"1,2\n" * 10**6, town.folder / name
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress(content))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("rows.csv", content)
    with pytest.raises(InputError, match="over 200 times its size"):
        town.build(path)


@pytest.mark.parametrize("suffix", ["csv", "zip", "parquet"])
def test_a_file_read_in_pieces_gives_the_same_rows(town, monkeypatch, suffix):
    rows = mixed().assign(Notes='He said "stop",\nand left')
    rows.loc[3000:, ["Latitude", "Longitude"]] = np.nan
    path = town.folder / f"rows.{suffix}"
    rows.to_parquet(path) if suffix == "parquet" else rows.to_csv(
        path,
        index=False,
        date_format="%d/%m/%Y %H:%M",
        compression={"method": "zip", "archive_name": "a.csv"} if suffix == "zip" else None,
    )
    whole = town.build(path).incidents.drop(columns="line")
    monkeypatch.setattr(text_files, "PIECE_BYTES", 9000)
    monkeypatch.setattr(readers, "PIECE_ROWS", 300)
    assert len(list(readers.pieces(path))) > 10
    pd.testing.assert_frame_equal(town.build(path).incidents.drop(columns="line"), whole)
    assert whole["time"].tolist() == rows["Date Occurred"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_accent_that_first_appears_in_a_late_piece_is_read(town, monkeypatch, encoding):
    rows = mixed()
    rows.loc[3600:, "Offense"] = "Agresión – leve"
    monkeypatch.setattr(text_files, "PIECE_BYTES", 9000)
    city = town.build(town.write(rows.to_csv(index=False).encode(encoding), "late.csv"))
    assert (len(city.incidents), city.tally["Agresión – leve"]["counted"]) == (3660, 60)
