"""Does movement through an area explain and predict its crime?"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, Kind
from spatialcrime.analyses.mobility import forecast_wording, wording
from spatialcrime.analyses.mobility.explanation import PER_TRIPS, Explanation, explain
from spatialcrime.analyses.mobility.learning import forecast, year_pairs
from spatialcrime.analyses.mobility.views import explained, flow_map, prediction
from spatialcrime.analyses.mobility.weekly import Movement, Setup, route_year
from spatialcrime.errors import FitError
from spatialcrime.options import Option, options_of
from spatialcrime.views.tables import to_nested, to_plain
from spatialcrime.views.view import Content

_TEST_YEAR = Option("a later year to predict, which takes minutes", "YEAR", parse=int)


@dataclass(frozen=True, eq=False)
class Mobility(Analysis[Explanation], Setup):
    """Says whether trips explain the question's year of crime, and whether they predict a later one, in a Report."""

    test_year: Annotated[int | None, _TEST_YEAR] = None

    asks = COUNT_FIELDS
    kinds: ClassVar = {
        "flows": Kind("Where people move", flow_map),
        "mobility": Kind("Does movement explain crime?", explained, counts_every_type=True),
        "prediction": Kind("Does movement predict crime?", prediction),
    }
    unlisted_tables = ("most", "tuning")

    @property
    def settings(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in options_of(Setup)}

    @property
    def movement(self) -> Movement:
        return self.run.need(route_year(self.question, Setup(**self.settings)))

    def compute(self) -> Explanation:
        return self.run.need(explain(self.question, self.movement.setup))

    def show(self) -> list[Content]:
        shown = [explained(self.run, self.question, **self.settings)]
        if self.test_year and not self._why_no_prediction():
            shown.append(prediction(self.run, self.question, self.test_year, **self.settings))
        return shown

    def remarks(self) -> list[str]:
        return [wording.ABOUT_TESTS, *self._why_no_prediction()]

    def table(self) -> pd.DataFrame:
        return self.found.models

    def to_json(self) -> dict[str, Any]:
        found, about, effects = self.found, self.about(), to_nested(self.found.effects)
        flows = pd.DataFrame({kind: table.sum(axis=1) for kind, table in self.movement.flows.by_hour.items()})
        return about | {
            "notes": [*about["notes"], *self._why_no_prediction()],
            "sentence": self.contents[0].headline,
            "per_trips": PER_TRIPS,
            "models": {
                form: row | {"coefficients": effects.get(form, {})} for form, row in to_plain(found.models).items()
            },
            "by_crime": to_nested(found.by_type),
            "by_activity": to_nested(found.by_activity),
            "by_routing": to_nested(found.by_routing),
            "areas": to_plain(self.movement.areas.join(flows).set_index("id")),
            "prediction": self._prediction(self.test_year) if self.test_year and len(self.contents) > 1 else None,
        }

    def _prediction(self, year: int) -> dict[str, Any]:
        found = self.run.need(forecast(self.question, year, self.movement.setup, True))
        scores = to_plain(found.scores.reset_index(), "records")
        return {"sentence": forecast_wording.verdict(found), "helps": forecast_wording.helps(found), "scores": scores}

    def _why_no_prediction(self) -> list[str]:
        try:
            training, test = year_pairs(self.city, self.movement.selection)[-1]
        except FitError as lack:
            return [str(lack)]
        return [] if self.test_year else [f"To test prediction too, ask for {training}, with {test} as the test year."]
