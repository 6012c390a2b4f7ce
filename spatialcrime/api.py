"""The calls that take a notebook from a question to a result. Sensitive counts come back as ranges."""

from collections.abc import Callable
from functools import cache
from inspect import Signature, getdoc, signature
from pathlib import Path
from typing import Any

from spatialcrime.analyses.registry import ANALYSES
from spatialcrime.city.catalog import load_city
from spatialcrime.engine.fit import FAST
from spatialcrime.options import options_of
from spatialcrime.question.question import Question


@cache
def call_for(name: str) -> Callable[..., Any]:
    """The function that runs an analysis on a stored city, with its options as documented parameters."""
    analysis = ANALYSES[name].load()

    def call(question: Question, *options: Any, **named: Any) -> Any:
        return analysis(question, *options, city=load_city(question.city), **named).result()

    helps = {"question": "a Question"} | {field: option.help for field, option in options_of(analysis).items()}
    parameters = signature(analysis).parameters
    # Under its public name, so that it can be pickled for a pool of processes.
    call.__module__, call.__name__, call.__qualname__ = "spatialcrime", name, name
    call.__signature__ = Signature([own for field, own in parameters.items() if field in helps])  # type: ignore[attr-defined]
    call.__doc__ = "\n".join([f"{getdoc(analysis)}\n", "Args:", *(f"    {own}: {text}" for own, text in helps.items())])
    return call


def report(question: Question | str, out: str | Path, engine: str = FAST, **options: Any) -> dict[str, Any]:
    """Writes a briefing, and returns the file's name, its views and what was left out.

    Args:
        question: a Question for the standard briefing, or a city's name for its pins
        out: the file, whose ending names the format, or the folder for each district's page
        engine: "fast" or "pymc"
        options: district, layer, refresh, max_age, each_crime and studies, as the command has them
    """
    # Its other analyses would slow every other call's start.
    from spatialcrime.briefing.publishing import ReportOptions, write_report

    asked = Question(question) if isinstance(question, str) else question
    options.setdefault("pins", isinstance(question, str) and not options.get("district"))
    return write_report(load_city(asked.city), asked, Path(out), ReportOptions(engine, **options))
