"""Whether movement predicts crime, in words, tables and a map."""

from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses.mobility.explanation import BASELINE, FORMS
from spatialcrime.analyses.mobility.flow_maps import DAYS, clock
from spatialcrime.analyses.mobility.flows import BORDER, TRANSIT
from spatialcrime.analyses.mobility.learning import FOREST, FULL, HISTORICAL, NET, REROUTED, SOCIAL, STANDARD, Forecast
from spatialcrime.analyses.mobility.weekly import Setup
from spatialcrime.analyses.mobility.wording import ROUTINGS, form_words
from spatialcrime.city.records import HOURS
from spatialcrime.engine.fixed_effects import FALSE_ALARM_CHANCE
from spatialcrime.text import DASH, amount, joined, p_value, period, small_percent
from spatialcrime.views import maps
from spatialcrime.views.layers import AMOUNTS, classed, ranges, round_breaks

SHIFTS = {
    f"{name}, {clock(hour)} to {clock(hour + 8)}": hour for name, hour in (("Day", 7), ("Evening", 15), ("Night", 23))
}
DECIMALS = {"MSE": 5, "MAE": 4, "R²": 3}
ABOUT = (
    "Errors are in incidents per area and hour of the week. The historical profile repeats last year’s count, and is "
    "easy to beat, so mobility is credited only with the gain over the same learner without it. Each p is Wilcoxon’s, "
    "on the areas’ errors. As in the study, a year is predicted from its own trips and the year before’s crime."
)
MOST_PRINTED = 12
# A gain below this is of no use, however sure.
LEAST_GAIN = 0.005
_LEARNERS = {HISTORICAL: "Historical profile", FOREST: "Random forest", NET: "Elastic net"}


def helps(found: Forecast) -> bool:
    """Whether mobility helps, by one comparison, fixed beforehand: the full forest against the forest without
    mobility."""
    full = found.scores.loc[STANDARD, FOREST, FULL]
    return bool(
        full["over_no_mobility"] >= LEAST_GAIN
        and full["p_no_mobility"] < FALSE_ALARM_CHANCE
        and full["better_no_mobility"] > 0.5
    )


def verdict(found: Forecast) -> str:
    gain, year = found.scores.loc[(STANDARD, FOREST, FULL), "over_no_mobility"], period(found.spans)
    change = f"its error is {small_percent(abs(gain))} {'lower' if gain > 0 else 'higher'} with trips than without"
    opening = (
        f"Trips help to predict {year}" if helps(found) else f"Trips add nothing clear to the prediction of {year}"
    )
    plain = found.scores.loc[(STANDARD, FOREST, BASELINE), "over_historical"]
    against = f"{small_percent(abs(plain))} {'less' if plain > 0 else 'more'} error than repeating last year’s counts"
    return f"{opening}. Without them a random forest has {against}, and {change}."


def score_table(found: Forecast) -> pd.DataFrame:
    scores = found.scores.loc[STANDARD]
    return pd.DataFrame(
        {
            "Learner": [_LEARNERS[learner] for learner, _ in scores.index],
            "Flows": [form_words(form) + (f" ({form})" if form != BASELINE else "") for _, form in scores.index],
            "MSE": scores["mse"],
            "MAE": scores["mae"],
            "R²": scores["r2"],
            "Gain on historical": scores["over_historical"].map(_gain),
            "On no mobility": _tested(scores, "no_mobility"),
            "On no pass-through": _tested(scores, "no_pass_through"),
        }
    ).reset_index(drop=True)


def robustness_table(found: Forecast, setup: Setup) -> pd.DataFrame:
    """The forests' MSE. A form without pass-through is the same under any routing."""
    errors = found.scores.xs(FOREST, level="learner")["mse"].unstack(sort=False)[list(FORMS)]
    names = {
        STANDARD: ROUTINGS[setup.routing],
        REROUTED: ROUTINGS[TRANSIT if setup.routing == BORDER else BORDER],
        SOCIAL: f"With {joined(found.indices)}",
    }
    errors = errors.fillna(errors.loc[STANDARD]).rename(index=names, columns={BASELINE: "No mobility"})
    return errors.rename_axis(index="Random forest’s MSE", columns=None).reset_index()


def settings_table(found: Forecast) -> pd.DataFrame:
    return found.scores.drop(HISTORICAL, level="learner")[["settings"]].reset_index().rename(columns=str.capitalize)


def by_shift(found: Forecast, day: str, shift: str) -> pd.Series:
    hours = (24 * DAYS.index(day) + SHIFTS[shift] + np.arange(8)) % HOURS
    return pd.Series(found.predicted[:, hours].sum(axis=1))


def shift_map(found: Forecast, day: str, shift: str) -> dict[str, Any]:
    """All days and shifts share one legend."""
    values, breaks = (
        by_shift(found, day, shift),
        round_breaks(pd.concat(by_shift(found, d, s) for d in DAYS for s in SHIFTS).dropna()),
    )
    title = f"Predicted incidents in a year of {day} {shift.partition(',')[0].lower()} shifts"
    captions = [f"Predicted: {amount(value)}" for value in values]
    layer = classed(title, values, breaks, AMOUNTS, ranges(breaks), captions, "Not modeled")
    return maps.focused(maps.paint_state(layer), values.notna())


def shift_table(found: Forecast, areas: pd.DataFrame, day: str, shift: str) -> pd.DataFrame:
    table = pd.DataFrame({"Area": areas["label"], "Predicted": by_shift(found, day, shift), "ID": areas["id"]})
    return table.dropna().sort_values("Predicted", ascending=False, kind="stable")


def _gain(share: float) -> str:
    return DASH if np.isnan(share) else f"{share:+z.1%}".replace("-", "−")


def _tested(scores: pd.DataFrame, rival: str) -> list[str]:
    pairs = zip(scores[f"over_{rival}"], scores[f"p_{rival}"], strict=True)
    return [DASH if np.isnan(gain) else f"{_gain(gain)} (p {p_value(p)})" for gain, p in pairs]
