"""Key figures, each as a label, a value and a remark."""

import pandas as pd

from spatialcrime.engine.diagnostics import ScoreGain
from spatialcrime.results.result import ABOVE, BELOW, NO_COUNT, RATED, Bar, Result
from spatialcrime.text import DASH, amount, amount_range, chance, percent, plural, signed, times
from spatialcrime.views import sentences, tables

Tile = tuple[str, str, str]


def overview(areas: pd.DataFrame) -> list[Tile]:
    above, of_all = (areas["flag"] == ABOVE).sum(), f"of {(areas['status'] == RATED).sum():,} areas"
    return [
        (ABOVE, f"{above:,}", of_all),
        ("Their share", percent(sentences.share_above(areas)) if above else DASH, "of the incidents"),
        (BELOW, f"{(areas['flag'] == BELOW).sum():,}", of_all),
    ]


def against_border(result: Result, baseline: Result, gain: ScoreGain | None, changed: pd.DataFrame) -> list[Tile]:
    added = len(result.graph.pairs) - len(baseline.graph.pairs)
    return [
        ("Neighbor ties", f"{len(result.graph.pairs):,}", f"{signed(added)} vs. border only"),
        ("Predictive score", sentences.score(gain), sentences.score_verdict(gain)) if gain else _miss(result),
        ("Well above/below", plural(len(changed), "area"), "joined or left"),
    ]


def _miss(result: Result) -> Tile:
    return "Average miss", amount(result.criteria.get("loo_mae", result.criteria["mad"])), "incidents per area"


def of_area(result: Result, areas: pd.DataFrame, index: int) -> list[Tile]:
    area = areas.loc[index]
    return [
        (
            "Observed",
            tables.observed_text(areas.loc[[index]]).iloc[0],
            f"{amount(area['expected'])} expected" if area["expected"] > 0 else "",
        ),
        (
            "Fitted",
            amount(area["fitted"]),
            amount_range(area["fitted_lower"], area["fitted_upper"]),
        ),
        (
            "Relative risk",
            times(area["risk"]),
            amount_range(area["risk_lower"], area["risk_upper"]),
        ),
    ]


def area_sentence(result: Result, areas: pd.DataFrame, index: int, bar: Bar) -> str:
    area, noun, benchmark = areas.loc[index], result.exposure_noun, sentences.benchmark(result)
    if area["status"] == RATED:
        text = f"{area['flag'] or 'Not clearly far from'} {benchmark}. "
        doubt = " by the model, which its count does not bear out" if sentences.is_unconfirmed(area, bar) else ""
        text += f"Chance of over {bar.ratio:g}× that: {chance(area['chance_above'])}{doubt}. "
    elif area["status"] == NO_COUNT:
        text = "Its count is unknown. "
    else:
        text = f"Not rated: it has {sentences.lack_of(result, area['status'])}. "
    if noun and area["exposure"] > 0:
        text += f"{noun[0].upper()}{noun[1:]}: {amount(area['exposure'])} · "
    text += f"{plural(int(result.graph.degrees[index]), 'neighbor')} · ID {area['id']}."
    if area["filled_in"]:
        lacking = result.covariates.missing.loc[index]
        text += (
            f" Filled in from neighbors: {', '.join(result.measures[name].label for name in lacking.index[lacking])}."
        )
    return text
