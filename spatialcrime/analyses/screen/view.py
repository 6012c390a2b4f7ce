"""The risk-factor screen, in words and tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spatialcrime.analyses.screen.fitting import Screen, screen_task
from spatialcrime.city.city import Measure
from spatialcrime.question.question import Question
from spatialcrime.results.result import Scope
from spatialcrime.runner import Work
from spatialcrime.text import joined, plural
from spatialcrime.views import charts, estimates, sentences
from spatialcrime.views.sentences import panel_provenance, panel_source
from spatialcrime.views.view import Content, Table

MOST_NAMED, MOST_PLOTTED = 3, 20
ABOUT = (
    "Each measure is tried alone, in a model that allows for lasting differences between areas and for their own "
    "trends. Intervals are widened for the number of tries (Bonferroni). These are associations, and related measures "
    "will pass together. Race, ethnicity and the exposure are tried only if they are among your factors."
)


@dataclass(frozen=True, eq=False)
class ScreenReport:
    scope: Scope
    found: Screen
    measures: dict[str, Measure]

    @cached_property
    def table(self) -> pd.DataFrame:
        effects = self.found.effects
        ratios = np.exp(effects[["mean", "lower", "upper"]]).set_axis(estimates.RATIO_COLUMNS, axis=1)
        columns = {
            "Factor": [self.measures[name].label for name in effects.index],
            "Step": [sentences.step(self.measures[name], size) for name, size in effects["step"].items()],
            "Link": np.select([effects["lower"] > 0, effects["upper"] < 0], ["More crime", "Less crime"], "Not clear"),
            **ratios,
            "Corrected p": effects["p"],
            "Periods": effects["periods"],
        }
        return pd.DataFrame(columns, effects.index)

    @property
    def shown(self) -> pd.DataFrame:
        return self.table.rename(columns={"95% low": "Corrected low", "95% high": "Corrected high"})

    def headline(self) -> str:
        clear, tried = self.table[self.table["Link"] != "Not clear"], plural(len(self.table), "measure")
        if clear.empty:
            return f"{sentences.crime_name(self.scope)}: none of {tried} has a clear link with it."
        named = joined([f"{row.Factor} ({row.Link.lower()})" for row in clear.head(MOST_NAMED).itertuples()])
        verb, lead = ("has", ":") if len(clear) == 1 else ("have", ", led by" if len(clear) > MOST_NAMED else ":")
        return f"{sentences.crime_name(self.scope)}: {len(clear)} of {tried} {verb} a clear link with it{lead} {named}."

    def notes(self) -> list[str]:
        skipped = [f"{self.measures[name].label} was left out. {why}" for name, why in self.found.skipped.items()]
        return [*skipped, *sentences.fit_footnotes(self.scope)]


def screen(work: Work, question: Question) -> Content:
    report = work.need(screen_task(question))
    return Content(
        headline=report.headline(),
        provenance=panel_provenance(report.scope),
        source=panel_source(report.scope, of_screen=True),
        warnings=sentences.data_warnings(report.scope),
        charts=[charts.forest_plot(report.table.head(MOST_PLOTTED), 24)],
        tables=[Table("Every measure", report.shown, {"Corrected p": 3}, printed=False)],
        footnotes=report.notes(),
        methods=[ABOUT],
    )
