"""The questions about movement for a notebook or the command line."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.forecast import Forecast
from spatialcrime.analyses.mobility import PER_TRIPS, Explanation
from spatialcrime.present import forecast_report, mobility_report, tables
from spatialcrime.present.mobility import Movement
from spatialcrime.present.reports import Report, written


def of_mobility(movement: Movement, found: Explanation, forecast: Forecast | str) -> Report:
    """In place of a forecast comes a sentence on how to get one."""
    notes, headline = (
        [*mobility_report.warnings(movement), *mobility_report.footnotes(movement)],
        mobility_report.headline(movement, found),
    )
    effects = tables.to_nested(found.effects)
    flows = pd.DataFrame({kind: table.sum(axis=1) for kind, table in movement.flows.by_hour.items()})
    details: dict[str, Any] = {
        "provenance": mobility_report.source(movement),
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
        mobility_report.findings(found),
        *(
            [title, written(table, 1 if "AIC" in table else 5)]
            for title, table in mobility_report.all_tables(found).items()
        ),
        [mobility_report.ABOUT, mobility_report.ABOUT_TESTS],
    ]
    if isinstance(forecast, str):
        details["notes"] = [*notes, forecast]
        return Report(headline, found.models, details, tables.paragraphs([*paragraphs, [forecast]]))
    verdict = forecast_report.verdict(forecast)
    scores = tables.to_plain(forecast.scores.reset_index(), "records")
    details["prediction"] = {"sentence": verdict, "helps": forecast_report.helps(forecast), "scores": scores}
    paragraphs += [
        [verdict, written(forecast_report.score_table(forecast), 5)],
        [written(forecast_report.robustness_table(forecast, movement.setup), 5)],
        [forecast_report.ABOUT],
    ]
    return Report(headline, found.models, details, tables.paragraphs(paragraphs))
