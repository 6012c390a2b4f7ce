"""The risk-factor screen, in words and tables."""

import numpy as np
import pandas as pd

from spatialcrime.analyses.screen.fitting import Screen, screen_measures
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import joined, plural
from spatialcrime.views import charts, estimates, sentences
from spatialcrime.views.view import Content, Table

MOST_NAMED, MOST_PLOTTED = 3, 20
ABOUT = (
    "Each measure is tried alone, in a model that allows for lasting differences between areas and for their own "
    "trends. Intervals are widened for the number of tries (Bonferroni). These are associations, and related measures "
    "will pass together. Race, ethnicity and the exposure are tried only if they are among your factors."
)


def every_measure(run: Runner, question: Question) -> Content:
    found = run.need(screen_measures(question, run.engine))
    table = _table(found)
    shown = table.rename(columns={"95% low": "Corrected low", "95% high": "Corrected high"})
    skipped = [f"{found.measures[name].label} was left out. {why}" for name, why in found.skipped.items()]
    return Content(
        headline=f"{sentences.crime_name(found.scope)}: {_finding(table)}",
        provenance=sentences.panel_provenance(found.scope),
        source=sentences.panel_source(found.scope, of_screen=True),
        warnings=sentences.data_warnings(found.scope),
        charts=lambda: [charts.forest_plot(table.head(MOST_PLOTTED), 24)],
        tables={"measures": Table("Every measure", shown, dict.fromkeys(shown, 3), printed=False)},
        footnotes=[*skipped, *sentences.fit_footnotes(found.scope)],
        methods=[ABOUT],
    )


def _table(found: Screen) -> pd.DataFrame:
    effects = found.effects
    columns = {
        "Factor": [found.measures[name].label for name in effects.index],
        "Step": [sentences.step(found.measures[name], size) for name, size in effects["step"].items()],
        "Link": np.select([effects["lower"] > 0, effects["upper"] < 0], ["More crime", "Less crime"], "Not clear"),
        **np.exp(effects[["mean", "lower", "upper"]]).set_axis(estimates.RATIO_COLUMNS, axis=1),
        "Corrected p": effects["p"],
        "Periods": effects["periods"],
    }
    return pd.DataFrame(columns, effects.index)


def _finding(table: pd.DataFrame) -> str:
    clear, tried = table[table["Link"] != "Not clear"], plural(len(table), "measure")
    if clear.empty:
        return f"none of {tried} has a clear link with it."
    named = joined([f"{row.Factor} ({row.Link.lower()})" for row in clear.head(MOST_NAMED).itertuples()])
    verb, lead = ("has", ":") if len(clear) == 1 else ("have", ", led by" if len(clear) > MOST_NAMED else ":")
    return f"{len(clear)} of {tried} {verb} a clear link with it{lead} {named}."
