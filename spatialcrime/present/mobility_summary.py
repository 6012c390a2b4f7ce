"""The questions about movement for a notebook or the command line."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.mobility import forecast_wording, wording
from spatialcrime.analyses.mobility.explanation import PER_TRIPS, Explanation
from spatialcrime.analyses.mobility.forecast import Forecast
from spatialcrime.analyses.mobility.weekly import Movement
from spatialcrime.present.reports import Report, written
from spatialcrime.views import tables


def of_mobility(movement: Movement, found: Explanation, forecast: Forecast | str) -> Report:
    """In place of a forecast comes a sentence on how to get one."""
    notes, headline = (
        [*wording.warnings(movement), *wording.footnotes(movement)],
        wording.headline(movement, found),
    )
    effects = tables.to_nested(found.effects)
    flows = pd.DataFrame({kind: table.sum(axis=1) for kind, table in movement.flows.by_hour.items()})
    details: dict[str, Any] = {
        "provenance": wording.source(movement),
        "simulated": movement.simulated,
        "notes": notes,
        "sentence": headline,
        "per_trips": PER_TRIPS,
        "models": {
            form: row | {"coefficients": effects.get(form, {})} for form, row in tables.to_plain(found.models).items()
        },
        "by_crime": tables.to_nested(found.by_type),
        "by_activity": tables.to_nested(found.by_activity),
        "by_routing": tables.to_nested(found.by_routing),
        "areas": tables.to_plain(movement.areas.join(flows).set_index("id")),
        "prediction": None,
    }
    paragraphs = [
        [headline, details["provenance"], *notes],
        wording.findings(found),
        *([title, written(table, 1 if "AIC" in table else 5)] for title, table in wording.all_tables(found).items()),
        [wording.ABOUT, wording.ABOUT_TESTS],
    ]
    if isinstance(forecast, str):
        details["notes"] = [*notes, forecast]
        return Report(headline, found.models, details, tables.paragraphs([*paragraphs, [forecast]]))
    verdict = forecast_wording.verdict(forecast)
    scores = tables.to_plain(forecast.scores.reset_index(), "records")
    details["prediction"] = {"sentence": verdict, "helps": forecast_wording.helps(forecast), "scores": scores}
    paragraphs += [
        [verdict, written(forecast_wording.score_table(forecast), 5)],
        [written(forecast_wording.robustness_table(forecast, movement.setup), 5)],
        [forecast_wording.ABOUT],
    ]
    return Report(headline, found.models, details, tables.paragraphs(paragraphs))
