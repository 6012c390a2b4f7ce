"""The calls that take a notebook, or a command, from a question to a result. Sensitive counts come back masked."""

from collections.abc import Sequence

from spatialcrime.analyses.commuting import judge, plan_sweep, plan_verdict, retained_by_placebo
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.ranking import plan_comparison
from spatialcrime.cities.catalog import load_city
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Progress
from spatialcrime.models.catalog import MODELS
from spatialcrime.neighbors.commuting import FINE_CUTOFFS
from spatialcrime.present import reports
from spatialcrime.present.answer import Outcome, attempt, required, required_fits
from spatialcrime.present.comparison_report import ComparisonReport
from spatialcrime.present.result import Result
from spatialcrime.present.sweep_report import SweepReport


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
    return reports.of_comparison(ComparisonReport(plan, batch.fit(plan.questions)))


class _Batch:
    """Fits each question once."""

    def __init__(self, city: City, engine: str, progress: Progress | None) -> None:
        self.city, self.engine, self.progress = city, engine, progress
        self.outcomes: dict[Question, Outcome] = {}

    def fit(self, questions: Sequence[Question]) -> dict[Question, Outcome]:
        fresh = [question for question in dict.fromkeys(questions) if question not in self.outcomes]
        for done, question in enumerate(fresh):

            def report(share: float, _: str, done: int = done) -> None:
                if self.progress:
                    self.progress((done + share) / len(fresh), f"Fitting {done + 1} of {len(fresh)}")

            engine = self.engine if MODELS[question.model].is_bayesian else "fast"
            self.outcomes[question] = attempt(self.city, question, engine, report)
        return self.outcomes
