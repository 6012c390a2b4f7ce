"""The one call that takes a notebook from a question to a result."""

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import fit_study, prepare
from spatialcrime.cities.catalog import load_city
from spatialcrime.present.masking import publish
from spatialcrime.present.result import Result


def fit(question: Question, engine: str = "fast") -> Result:
    """Fit the question's model with the "fast" engine or "pymc". Sensitive counts come back masked."""
    study = prepare(load_city(question.city), question)
    return publish(study, fit_study(study, engine))
