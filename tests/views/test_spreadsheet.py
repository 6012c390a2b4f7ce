"""Figures as they are written for the screen, and as they reach a spreadsheet."""

import io

import numpy as np
import pandas as pd
import pytest

from spatialcrime.text import percent_change
from spatialcrime.views import charts
from spatialcrime.views.spreadsheet import for_spreadsheet, to_csv


def downloaded(table):
    content = to_csv(for_spreadsheet(pd.DataFrame(table), {"7": "0107", "=A1": "0108"}), "a source")
    return (
        pd.read_csv(io.BytesIO(content), dtype={"ID": str})
        .drop(columns="Source")
        .astype(object)
        .replace(np.nan, None)
        .to_dict("list")
    )


def test_numbers_that_are_written_out_become_numbers():
    table = {
        "Area": ["7", "=A1"],
        "Change": ["−4", "+1,250"],
        "YTD": ["+20%*", "–"],
        "Year": ["−16% (beyond chance)", "−0.3%"],
        "Observed": ["1 to 4", "12"],
        "Ratio": ["1.20  (1.05 to 1.37)", "0.90  (0.70 to 1.10)"],
        "Gain": ["−2 ± 1", "0 ± 3"],
        "=Dates": ["Jan 1 to Aug 23", "+see note"],
    }
    assert downloaded(table) == {
        "Area": ["7", "'=A1"],
        "ID": ["0107", "0108"],
        "Change": [-4, 1250],
        "YTD (%)": [20, None],
        "YTD, beyond chance": ["yes", None],
        "Year (%)": [-16, -0.3],
        "Year, beyond chance": ["yes", None],
        "Observed": [None, 12],
        "Observed, low": [1, 12],
        "Observed, high": [4, 12],
        "Ratio": [1.2, 0.9],
        "Ratio, low": [1.05, 0.7],
        "Ratio, high": [1.37, 1.1],
        "Gain": [-2, 0],
        "Gain, standard error": [1, 3],
        "'=Dates": ["Jan 1 to Aug 23", "'+see note"],
    }


@pytest.mark.parametrize(
    ("ratio", "words"),
    [(1, "0%"), (0.997, "−0.3%"), (0.99999, "−0.1%"), (1.005, "+0.5%"), (0.994, "−1%"), (3, "+200%")],
)
def test_a_change_keeps_its_direction(ratio, words):
    assert percent_change(np.float64(ratio)) == words


def test_one_outlier_does_not_flatten_the_ranking():
    gains = [0, -2, -5, -9, -4000]
    table = pd.DataFrame(
        {"label": list("abcde"), "gain": gains, "se": [0, 2, 900, 3, 50], "tied": True, "recommended": False}
    )
    chart = charts.standings(table)
    assert max(abs(x) for trace in chart.data for x in trace.x) == 60
    assert [trace.x[1] for trace in chart.data[:4]] == gains[:4]
    assert chart.layout.yaxis.ticktext[-1] == "e (−4,000, off the scale)"


def test_any_range_keeps_its_limits():
    limits = np.random.default_rng(0).normal(0, 10.0 ** np.arange(-1, 5).repeat(40), (2, 240)).round(2)
    found = downloaded({"Row": range(240), "Range": [f"{low:,.2f} to {high:,.2f}" for low, high in limits.T]})
    assert found == {"Row": list(range(240)), "Range, low": list(limits[0]), "Range, high": list(limits[1])}
