"""How the model's map did against past counts, in words, a table and a chart."""

import pandas as pd

from spatialcrime.analyses.backtest.scoring import (
    COUNTS_WIN,
    LAND_SHARES,
    LAST_COUNTS,
    MODEL,
    MODEL_WINS,
    TIE,
    Backtest,
    run_backtest,
)
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import plural
from spatialcrime.views import charts, sentences
from spatialcrime.views.view import Content, Table

HEADINGS = {
    "period": "Tested on",
    "land": "Land, %",
    "method": "Ranked by",
    "hit_rate": "Hit rate, %",
    "pai": "PAI",
    "pei": "PEI",
}
TIPS = {
    "Hit rate, %": "The share of the next period’s incidents that fell on the flagged land.",
    "PAI": "Predictive accuracy index: the hit rate over the share of land. Land picked at random scores 1.",
    "PEI": "Predictive efficiency index: the hit rate over the best possible with hindsight.",
}
BORROWING = "Where incidents are dated by day, the model’s ranking is averaged with the outlook’s for whole areas."
DECIMALS = {"Land, %": 0, "Hit rate, %": 1}


def against_past_counts(run: Runner, question: Question) -> Content:
    found = run.need(run_backtest(question))
    table, estimated = _shown(found, found.table), ["Counts that are ranges are scored at an estimate within them."]
    return Content(
        headline=_headline(found),
        provenance=sentences.panel_provenance(found.scope),
        source=sentences.panel_source(found.scope),
        warnings=sentences.data_warnings(found.scope),
        findings=_findings(found),
        charts=lambda: [charts.hit_rates(table, "next period’s incidents captured")],
        tables={
            "scores": Table("Back-test", table, DECIMALS),
            "rounds": Table("Each test", _shown(found, found.rounds), DECIMALS, printed=False),
        },
        footnotes=[
            *(f"{name.removesuffix(', %')}: {tip}" for name, tip in TIPS.items()),
            BORROWING,
            *sentences.fit_footnotes(found.scope),
            *(estimated if found.scope.areas["masked"].any() else []),
        ],
    )


def _headline(found: Backtest) -> str:
    gain, rival = found.gains[found.rival].gain, _name(found, found.rival).lower()
    points = f"{abs(gain):.1f} points" if abs(gain) >= 0.05 else "under 0.1 point"
    finding = {
        MODEL_WINS: f"the model beats past counts. It captures {points} more of the crime than {rival}.",
        COUNTS_WIN: f"past counts win. Ranking by {rival} captures {points} more of the crime than the model.",
        TIE: f"the model and past counts tie. It is {points} {'ahead of' if gain > 0 else 'behind'} {rival}, "
        "which could be chance.",
    }[found.winner]
    return f"{sentences.crime_name(found.scope)}: {finding}"


def _findings(found: Backtest) -> list[str]:
    share, by, tested = LAND_SHARES[1], found.scope.question.by, found.tested
    hits = found.table[found.table["land"] == share].set_index("method")["hit_rate"]
    others = " and ".join(f"{hits[name]:.0%} by {_name(found, name).lower()}" for name in found.gains)
    pins = found.gains[LAST_COUNTS]
    return [
        f"The model’s top {share:.0%} of land held {hits[MODEL]:.0%} of the next {by}’s incidents, against {others}.",
        f"Against a pin map of the last {by} alone, the model gains {pins.gain:+.1f} points of hit rate, give or "
        f"take {2 * pins.standard_error:.1f}.".replace("-", "−"),
        f"It was tested on {plural(len(tested), str(by))}, "
        f"{' to '.join(dict.fromkeys([tested[0], tested[-1]]))}, each time fitted on earlier ones only.",
    ]


def _name(found: Backtest, method: str) -> str:
    return "The model" if method == MODEL else method.replace("period", str(found.scope.question.by)).capitalize()


def _shown(found: Backtest, scores: pd.DataFrame) -> pd.DataFrame:
    names = [_name(found, method) for method in scores["method"]]
    return scores.assign(land=100 * scores["land"], hit_rate=100 * scores["hit_rate"], method=names).rename(
        columns=HEADINGS
    )
