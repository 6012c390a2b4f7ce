"""How the model's map did against past counts, in words, a table and a chart."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.backtest.scoring import LAND_SHARES, LAST_COUNTS, MODEL, Backtest, backtest_task
from spatialcrime.engine.comparison import ScoreGain
from spatialcrime.question.question import Question
from spatialcrime.results.result import Scope
from spatialcrime.runner import Work
from spatialcrime.text import plural
from spatialcrime.views import sentences
from spatialcrime.views.charts import INK, LEGEND_ON_TOP, UNCLEAR, figure
from spatialcrime.views.sentences import panel_provenance, panel_source
from spatialcrime.views.view import Content, Table

MODEL_WINS, COUNTS_WIN, TIE = "model", "past counts", "tie"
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
DECIMALS = {"Land, %": 0, "Hit rate, %": 1}


def hit_rates(table: pd.DataFrame) -> go.Figure:
    """From `BacktestReport.shown`."""
    traces = [
        go.Bar(
            x=[f"Top {share:.0f}% of land" for share in rows["Land, %"]],
            y=rows["Hit rate, %"],
            name=method,
            marker_color=color,
            texttemplate="%{y:.0f}%",
            textposition="outside",
            hoverinfo="skip",
            cliponaxis=False,
        )
        for (method, rows), color in zip(table.groupby("Ranked by", sort=False), (INK, "#c3c9d2", UNCLEAR), strict=True)
    ]
    return figure(traces, 280, {}, {"title": "next period’s incidents captured", "ticksuffix": "%"}).update_layout(
        LEGEND_ON_TOP
    )


@dataclass(frozen=True, eq=False)
class BacktestReport:
    scope: Scope
    tested: list[str]
    table: pd.DataFrame
    """By share of land and method, over all the tests."""
    rounds: pd.DataFrame
    """The same for each test."""
    rival: str
    """The kind of past counts that did best."""
    gains: dict[str, ScoreGain]
    """In percentage points of hit rate."""

    @classmethod
    def of(cls, scope: Scope, found: Backtest) -> BacktestReport:
        rounds = found.rounds
        table = _scores(rounds.groupby(["land", "method"], sort=False, as_index=False).sum(numeric_only=True))
        total = rounds.drop_duplicates("period")["incidents"].sum() / 100
        gains = {name: ScoreGain(gain.gain / total, gain.standard_error / total) for name, gain in found.gains.items()}
        rival = min(gains, key=lambda name: gains[name].gain)
        return cls(scope, list(rounds["period"].unique()), table, _scores(rounds), rival, gains)

    @property
    def winner(self) -> str:
        gain = self.gains[self.rival]
        return TIE if abs(gain.gain) <= 2 * gain.standard_error else MODEL_WINS if gain.gain > 0 else COUNTS_WIN

    def headline(self) -> str:
        gain, rival = self.gains[self.rival].gain, self.name(self.rival).lower()
        points = f"{abs(gain):.1f} points" if abs(gain) >= 0.05 else "under 0.1 point"
        finding = {
            MODEL_WINS: f"the model beats past counts. It captures {points} more of the crime than {rival}.",
            COUNTS_WIN: f"past counts win. Ranking by {rival} captures {points} more of the crime than the model.",
            TIE: f"the model and past counts tie. It is {points} {'ahead of' if gain > 0 else 'behind'} {rival}, "
            "which could be chance.",
        }[self.winner]
        return f"{sentences.crime_name(self.scope)}: {finding}"

    def findings(self) -> list[str]:
        share, by = LAND_SHARES[1], self.scope.question.by
        hits = self.table[self.table["land"] == share].set_index("method")["hit_rate"]
        others = " and ".join(f"{hits[name]:.0%} by {self.name(name).lower()}" for name in self.gains)
        pins = self.gains[LAST_COUNTS]
        return [
            f"The model’s top {share:.0%} of land held {hits[MODEL]:.0%} of the next {by}’s incidents, "
            f"against {others}.",
            f"Against a pin map of the last {by} alone, the model gains {pins.gain:+.1f} points of hit rate, give or "
            f"take {2 * pins.standard_error:.1f}.".replace("-", "−"),
            f"It was tested on {plural(len(self.tested), str(by))}, "
            f"{' to '.join(dict.fromkeys([self.tested[0], self.tested[-1]]))}, each time fitted on earlier ones only.",
        ]

    def notes(self) -> list[str]:
        estimated = ["Counts that are ranges are scored at an estimate within them."]
        return [*sentences.fit_footnotes(self.scope), *(estimated if self.scope.areas["masked"].any() else [])]

    def name(self, method: str) -> str:
        return "The model" if method == MODEL else method.replace("period", str(self.scope.question.by)).capitalize()

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(land=100 * table["land"], hit_rate=100 * table["hit_rate"])
        return table.assign(method=table["method"].map(self.name)).rename(columns=HEADINGS)


def _scores(rows: pd.DataFrame) -> pd.DataFrame:
    hit_rate = rows["captured"] / rows["incidents"]
    scores = rows.assign(hit_rate=hit_rate, pai=hit_rate / rows["land"], pei=rows["captured"] / rows["best"])
    return scores.drop(columns=["captured", "best", "incidents"])


def backtest(work: Work, question: Question) -> Content:
    report = work.need(backtest_task(question))
    table = report.shown(report.table)
    return Content(
        headline=report.headline(),
        provenance=panel_provenance(report.scope),
        source=panel_source(report.scope),
        warnings=sentences.data_warnings(report.scope),
        findings=report.findings(),
        charts=[hit_rates(table)],
        tables=[Table("Back-test", table, DECIMALS)],
        footnotes=[f"{name.removesuffix(', %')}: {tip}" for name, tip in TIPS.items()] + report.notes(),
    )
