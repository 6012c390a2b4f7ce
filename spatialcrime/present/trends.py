"""The questions about time, each as a task that ends in something fit to show."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.analyses.backtest import backtest
from spatialcrime.analyses.corroboration import CrudeRisks
from spatialcrime.analyses.panel import Panel, over_time, prepare_panel
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.recent import Recent, recent_change
from spatialcrime.analyses.screen import screen
from spatialcrime.analyses.spots import city_trend, fit_spots
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Progress
from spatialcrime.neighbors.rules import Neighbors, build_graph
from spatialcrime.present.answer import Task
from spatialcrime.present.area_figures import scope_of
from spatialcrime.present.backtest_report import BacktestReport
from spatialcrime.present.result import Scope
from spatialcrime.present.screen_report import ScreenReport
from spatialcrime.present.spots import Spots


def spots_task(question: Question, engine: str = "fast") -> Task[Spots]:
    return Task("Hot and cold spots", _spots, over_time(question), engine)


def recent_task(question: Question) -> Task[Recent]:
    return Task("Recent change", _recent, Question(question.city, question.crimes, question.start, question.end))


def backtest_task(question: Question) -> Task[BacktestReport]:
    return Task("Back-test", _backtest, over_time(question))


def screen_task(question: Question, engine: str = "fast") -> Task[ScreenReport]:
    return Task("Risk-factor screen", _screen, over_time(question), engine)


def _spots(city: City, question: Question, engine: str, progress: Progress | None) -> Spots:
    panel = prepare_panel(city, question)
    fits = fit_spots(panel, engine, progress)
    limits, expected = np.nansum(panel.limits * panel.observed, axis=1), np.nansum(panel.expected, axis=0)
    return Spots(
        **vars(_scope(panel)),
        periods=panel.periods,
        shares=panel.shares,
        counts=panel.counts,
        limits=panel.limits,
        exposure=panel.exposure.values,
        expected=replace(panel, area_shares=np.ones(1)).expected,
        risk=fits.risk.areas,
        growth=fits.growth.areas,
        crude=CrudeRisks.of(limits, expected, build_graph(city, Neighbors())),
        city_trend=city_trend(panel),
        size=fits.growth.size,
        hyperparameters={"Relative risk": fits.risk.hyperparameters, "Growth": fits.growth.hyperparameters},
        diagnostics=[fit.diagnostics for fit in (fits.risk, fits.growth) if fit.diagnostics],
    )


def _recent(city: City, question: Question, engine: str, progress: Progress | None) -> Recent:
    return recent_change(city, question)


def _backtest(city: City, question: Question, engine: str, progress: Progress | None) -> BacktestReport:
    panel = prepare_panel(city, question)
    return BacktestReport.of(_scope(panel), backtest(panel, progress))


def _screen(city: City, question: Question, engine: str, progress: Progress | None) -> ScreenReport:
    panel = prepare_panel(city, question)
    return ScreenReport(_scope(panel), screen(panel, engine, progress), city.measures)


def _scope(panel: Panel) -> Scope:
    usual = replace(panel.exposure, values=pd.DataFrame(panel.exposure.values).mean().to_numpy())
    modeled = panel.observed.any(axis=0)
    return Scope(**scope_of(panel.city, panel.question, panel.overall, usual, modeled, modeled))
