"""The calls that take a notebook, or a command, from a question to a result. Sensitive counts come back as ranges."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from spatialcrime.analyses.backtest.scoring import backtest_task
from spatialcrime.analyses.commuting.sweep import SweepReport, plan_sweep
from spatialcrime.analyses.commuting.verdict import judge, plan_verdict, retained_by_placebo
from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.analyses.compare.standings import ComparisonReport
from spatialcrime.analyses.districts.compstat import compstat_task
from spatialcrime.analyses.districts.roll_up import roll_up
from spatialcrime.analyses.mobility.explanation import explanation_task
from spatialcrime.analyses.mobility.forecast import forecast_task, year_pairs
from spatialcrime.analyses.mobility.weekly import Setup, movement_task
from spatialcrime.analyses.recent.counting import recent_task
from spatialcrime.analyses.screen.fitting import screen_task
from spatialcrime.analyses.spots.classes import AGAINST, CITY, spots_task
from spatialcrime.city.catalog import load_city
from spatialcrime.city.city import City
from spatialcrime.city.commuting import FINE_CUTOFFS
from spatialcrime.city.districts.layers import name_layer
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.parallel import parallel_map
from spatialcrime.errors import FitError, InputError
from spatialcrime.present import reports, trend_reports
from spatialcrime.present.district_summary import of_districts
from spatialcrime.present.mobility_summary import of_mobility
from spatialcrime.question.question import Question
from spatialcrime.results.result import Result
from spatialcrime.runner import Outcome, Task, attempt, engine_for, required, required_fits


def fit(question: Question, engine: str = "fast") -> Result:
    """Fit the question's model with the "fast" engine or "pymc"."""
    return required(attempt(load_city(question.city), question, engine)).result


def sweep(question: Question, cutoffs: Sequence[int] = FINE_CUTOFFS, engine: str = "fast") -> reports.Report:
    """Fit the question's model at each commuting cutoff, and say whether commuting ties help."""
    return sweep_city(load_city(question.city), question, cutoffs, engine)


def compare(
    question: Question, models: Sequence[str] | None = None, study: bool = False, engine: str = "fast"
) -> reports.Report:
    """Rank every model under every definition of neighbors. `study` keeps the commuting study's eleven."""
    return compare_city(load_city(question.city), question, models, study, engine)


def spots(question: Question, against: str = CITY, engine: str = "fast") -> reports.Report:
    """Hot and cold spots over time. Growth is measured against the "city" or against "no-change"."""
    return spots_city(load_city(question.city), question, against, engine)


def recent(question: Question) -> reports.Report:
    """The last 7 and 28 days and the year to date, against earlier ones, for the city and each area."""
    return trend_reports.of_recent(perform(load_city(question.city), recent_task(question)))


def backtest(question: Question) -> reports.Report:
    """How much of the next period's crime the model's map would have captured, beside ranking by past counts."""
    return trend_reports.of_backtest(perform(load_city(question.city), backtest_task(question)))


def screen(question: Question, engine: str = "fast") -> reports.Report:
    """Every measure in turn in the space-time model, with Bonferroni's correction."""
    return trend_reports.of_screen(perform(load_city(question.city), screen_task(question, engine)))


def mobility(question: Question, test_year: int | None = None, **setup: Any) -> reports.Report:
    """Whether trips explain the question's year of crime and, given a `test_year`, whether they predict that one.

    `setup` takes routing ("border" or "transit"), fewest_residents and fewest_check_ins.
    """
    return mobility_city(load_city(question.city), question, test_year, Setup(**setup))


def mobility_city(
    city: City, question: Question, test_year: int | None, setup: Setup, progress: Progress | None = None
) -> reports.Report:
    movement = perform(city, movement_task(question, setup))
    found = perform(city, explanation_task(question, setup), progress)
    try:
        pairs = year_pairs(city, movement.crimes)
    except FitError as lack:
        return of_mobility(movement, found, str(lack))
    if test_year is None:
        return of_mobility(
            movement, found, "To test prediction too, give --years {} --test-year {}.".format(*pairs[-1])
        )
    return of_mobility(movement, found, perform(city, forecast_task(question, test_year, setup, True), progress))


def districts(question: Question, layer: str | None = None, engine: str = "fast") -> reports.Report:
    """Risk rolled up to a layer of districts, and their CompStat sheet."""
    return districts_city(load_city(question.city), question, layer, engine)


def districts_city(
    city: City, question: Question, layer: str | None, engine: str, progress: Progress | None = None
) -> reports.Report:
    layer = name_layer(city, layer)
    answer = required(attempt(city, question, engine, progress))
    return of_districts(roll_up(answer, layer), attempt(city, compstat_task(question, layer)))


def report(question: Question | str, out: str | Path, engine: str = "fast") -> dict[str, Any]:
    """Write the standard briefing on a question or, given only a city's name, its pins. `out` names the format."""
    # Its maps would add a third of a second to every other call's start.
    from spatialcrime.briefing.report import write_report

    if isinstance(question, str):
        return write_report(load_city(question), None, Path(out))
    return write_report(load_city(question.city), question, Path(out), engine)


def perform[Product](city: City, task: Task[Product], progress: Progress | None = None) -> Product:
    return required(attempt(city, task, progress=progress))


def spots_city(
    city: City, question: Question, against: str, engine: str, progress: Progress | None = None
) -> reports.Report:
    if against not in AGAINST:
        raise InputError(f'Growth cannot be measured against "{against}". Choose from: {", ".join(AGAINST)}.')
    return trend_reports.of_spots(perform(city, spots_task(question, engine), progress), against)


def sweep_city(
    city: City, question: Question, cutoffs: Sequence[int], engine: str, progress: Progress | None = None
) -> reports.Report:
    plan, test, batch = (
        plan_sweep(city, question, cutoffs),
        plan_verdict(city, question),
        _Batch(city, engine, progress),
    )
    required(batch.fit([plan.border])[plan.border])
    outcomes = batch.fit([*test.needed, *plan.by_cutoff.values()])
    retained = retained_by_placebo(city)
    verdict = judge(test, required_fits(outcomes, test.needed), retained)
    if verdict.awaits_placebos:
        verdict = judge(test, required_fits(batch.fit(test.placebos), [*test.needed, *test.placebos]), retained)
    return reports.of_sweep(SweepReport(plan, outcomes), verdict)


def compare_city(
    city: City,
    question: Question,
    models: Sequence[str] | None,
    study: bool,
    engine: str,
    progress: Progress | None = None,
) -> reports.Report:
    chosen = list(MODELS) if models is None else [models] if isinstance(models, str) else models
    plan, batch = plan_comparison(city, question, chosen, study), _Batch(city, engine, progress)
    required(batch.fit([plan.baseline])[plan.baseline])
    # These models load overlapping parts of SciPy, and threads that do so at once can be handed half-loaded ones.
    import_module("scipy.stats")
    return reports.of_comparison(ComparisonReport(plan, batch.fit(plan.questions)))


class _Batch:
    """Fits each question once."""

    def __init__(self, city: City, engine: str, progress: Progress | None) -> None:
        self.city, self.engine, self.progress = city, engine, progress
        self.outcomes: dict[Question, Outcome] = {}

    def fit(self, questions: Sequence[Question]) -> dict[Question, Outcome]:
        fresh = [question for question in dict.fromkeys(questions) if question not in self.outcomes]
        self.outcomes |= zip(fresh, parallel_map(self._attempt, fresh, self.progress, self.engine), strict=True)
        return self.outcomes

    def _attempt(self, question: Question, progress: Progress | None) -> Outcome:
        return attempt(self.city, question, engine_for(question, self.engine), progress)
