"""The questions about time, each as a task that ends in something fit to show."""

from spatialcrime.analyses.backtest import backtest
from spatialcrime.analyses.panel import over_time, prepare_panel
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.recent import recent_change
from spatialcrime.analyses.screen import screen
from spatialcrime.analyses.spots import fit_spots
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Progress
from spatialcrime.present.answer import Task
from spatialcrime.present.backtest_report import BacktestReport
from spatialcrime.present.masking_over_time import Changes, publish_recent, publish_scope, publish_spots
from spatialcrime.present.screen_report import ScreenReport
from spatialcrime.present.spots import Spots


def spots_task(question: Question, engine: str = "fast") -> Task[Spots]:
    return Task("Hot and cold spots", _spots, over_time(question), engine)


def recent_task(question: Question) -> Task[Changes]:
    return Task("Recent change", _recent, Question(question.city, question.crimes, question.start, question.end))


def backtest_task(question: Question) -> Task[BacktestReport]:
    return Task("Back-test", _backtest, over_time(question))


def screen_task(question: Question, engine: str = "fast") -> Task[ScreenReport]:
    return Task("Risk-factor screen", _screen, over_time(question), engine)


def _spots(city: City, question: Question, engine: str, progress: Progress | None) -> Spots:
    panel = prepare_panel(city, question)
    return publish_spots(panel, fit_spots(panel, engine, progress), progress)


def _recent(city: City, question: Question, engine: str, progress: Progress | None) -> Changes:
    return publish_recent(city, recent_change(city, question))


def _backtest(city: City, question: Question, engine: str, progress: Progress | None) -> BacktestReport:
    panel = prepare_panel(city, question)
    return BacktestReport.of(publish_scope(panel), backtest(panel, progress))


def _screen(city: City, question: Question, engine: str, progress: Progress | None) -> ScreenReport:
    panel = prepare_panel(city, question)
    return ScreenReport(publish_scope(panel), screen(panel, engine, progress), city.measures)
