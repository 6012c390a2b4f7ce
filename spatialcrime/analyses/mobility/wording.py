"""Whether movement explains crime, in words, tables and charts."""

import html

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.mobility.explanation import BASELINE, FORMS, MAIN, PER_TRIPS, SIMPLER, Explanation
from spatialcrime.analyses.mobility.flow_maps import FLOWS
from spatialcrime.analyses.mobility.flows import BORDER, CHECK_INS, IN_OUT, PASSING, SELF_LOOPS, TRANSIT
from spatialcrime.analyses.mobility.weekly import Movement
from spatialcrime.text import DASH, p_value, period, plural, small_percent
from spatialcrime.views import sentences
from spatialcrime.views.charts import LESS, MORE, UNCLEAR, dotted, figure, interval_rows

ROUTINGS = {BORDER: "Across borders", TRANSIT: "Along transit lines"}
ABOUT = (
    "These are associations, not causes. Each area’s usual level and each hour’s usual level are allowed for, so an "
    "effect says that crime follows an area’s own weekly rhythm of trips. The trips are totals for one hour of the "
    "week over the whole period. An effect is clear only if it passes both tests: errors clustered by area, and "
    "shuffling the areas’ trip profiles. By crime type and activity, the tests are stricter, since there are several."
)
ABOUT_TESTS = (
    "AIC and the likelihood-ratio test treat every hour as independent, which flatters mobility. They are given as in "
    "the study, and decide nothing here. Indices of disadvantage would change no figure, since the areas’ own "
    "effects hold them."
)
DECIMALS = dict.fromkeys(["Rate ratio", "95% low", "95% high"], 5) | dict.fromkeys(
    ["AIC", "Above the best", "Likelihood ratio"], 1
)
_WHO = {
    PASSING: "people passing through",
    CHECK_INS: "trip starts and ends",
    IN_OUT: "trips in or out",
    SELF_LOOPS: "trips within an area",
}
# The form that each flow is quoted from: the main one, and then the one that splits its check-ins in two.
_SHOWN = {PASSING: MAIN, CHECK_INS: MAIN, IN_OUT: "2b", SELF_LOOPS: "2b"}
_MOSTLY_ROUTED = 0.9


def provenance(movement: Movement) -> str:
    trips = f"{'about ' if movement.fraction < 1 else ''}{plural(round(movement.flows.trips), 'trip')}"
    areas = plural(int(movement.areas["modeled"].sum()), "area")
    modeled = f"{plural(movement.total, 'incident')} in the {areas} modeled"
    return " · ".join([sentences.city_name(movement.city, movement.simulated), period(movement.spans), trips, modeled])


def source(movement: Movement) -> str:
    setup = movement.setup
    limits = f"areas with {setup.fewest_residents:g} residents and {setup.fewest_check_ins:g} starts and ends a year"
    routing = f"routed {ROUTINGS[setup.routing].lower()}"
    return sentences.with_version(str(movement.selection), provenance(movement), routing, limits)


def headline(movement: Movement, found: Explanation) -> str:
    effect, name = found.effects.loc[MAIN, PASSING], sentences.crime_words(movement.selection)
    model = f"That is by model {MAIN}, which allows for trip starts and ends."
    if effect["clear"] or not _informs(effect):
        return f"{name}: {_finding(PASSING, effect)} {model}"
    other = found.effects.loc[MAIN, CHECK_INS]
    ending = f" But {_finding(CHECK_INS, other)}" if other["clear"] else ""
    return f"{name}: no clear link with people passing through.{ending} {model}"


def findings(found: Explanation) -> list[str]:
    lines = [f"{_finding(kind, effect)} (Model {_SHOWN[kind]}.)" for kind, effect in main_effects(found).iterrows()]
    return [line[0].upper() + line[1:] for line in lines]


def _finding(kind: str, effect: pd.Series) -> str:
    who = f"{PER_TRIPS} more {_WHO[kind]}"
    if not _informs(effect):
        return f"there are too few {_WHO[kind]} to tell."
    change, lower, upper = np.expm1(effect[["mean", "lower", "upper"]].astype(float))
    if effect["clear"]:
        likely = " to ".join(map(small_percent, sorted([abs(lower), abs(upper)])))
        return f"{who} goes with {_more(change)} crime (likely {likely})."
    if lower * upper > 0:
        return f"{_WHO[kind]}: no clear link, since other areas’ trips fit about as well."
    return f"{_WHO[kind]}: no clear link. With {PER_TRIPS} more, there could be {_more(lower)} to {_more(upper)} crime."


def _informs(effects: pd.Series | pd.DataFrame) -> pd.Series:
    """An interval that spans a factor of 1,000 says nothing, nor does a missing one."""
    return effects["upper"] - effects["lower"] < np.log(1000)


def _more(change: float) -> str:
    return f"{small_percent(abs(change))} {'more' if change > 0 else 'less'}"


def warnings(movement: Movement) -> list[str]:
    found = list(movement.cautions)
    if movement.sensitive:
        count = plural(movement.sensitive, "sensitive record")
        found.append(f"This leaves out the city’s {count}, which small areas never show by the hour.")
    if movement.fraction < 1:
        found.append(
            f"The trips are a sample of one in {1 / movement.fraction:,.0f}, scaled up. "
            "A thin sample makes any effect look smaller than it is."
        )
    if len(movement.flows.journeys) and movement.flows.routed < _MOSTLY_ROUTED:
        found.append(
            f"Only {movement.flows.routed:.0%} of the trips between areas have a route. The rest pass through nothing."
        )
    return found


def footnotes(movement: Movement) -> list[str]:
    setup, left_out = movement.setup, int((~movement.areas["modeled"]).sum())
    notes = {
        f"The models leave out {plural(left_out, 'area')} with under {setup.fewest_residents:g} residents or under "
        f"{setup.fewest_check_ins:g} trip starts and ends a year, and the {plural(movement.left_out, 'incident')} "
        "there. Trips are still routed through them.": left_out,
        f"The models leave out {plural(movement.untimed, 'incident')} without a time of day.": movement.untimed > 0,
        "The record lacks the year before, so the models do without last year’s crime.": not movement.has_past,
    }
    return [text for text, applies in notes.items() if applies]


def main_effects(found: Explanation) -> pd.DataFrame:
    return found.effects.loc[[(form, kind) for kind, form in _SHOWN.items()]].droplevel(0)


def effect_plot(effects: pd.DataFrame, title: str = "") -> go.Figure:
    """A row for each label of the index. A very wide interval runs off the chart, so that the others can be read."""
    effects = effects[_informs(effects)].rename(index=FLOWS)
    changes = 100 * np.expm1(effects[["lower", "mean", "upper"]].to_numpy(float))
    traces, down = interval_rows(
        changes,
        [html.escape(str(label), quote=False) for label in effects.index],
        np.where(effects["clear"], np.where(effects["mean"] > 0, MORE, LESS), UNCLEAR).tolist(),
        [f"{change:+.2g}% ({lower:+.2g} to {upper:+.2g})" for lower, change, upper in changes],
        size=10,
    )
    reaches = np.abs(changes).max(axis=1) if len(changes) else np.ones(1)
    reach = 1.1 * max(min(reaches.max(), 4 * np.median(reaches)), np.abs(changes[:, 1]).max(initial=0))
    across = {"range": [-reach, reach], "title": f"% change in crime with {PER_TRIPS} more trips"}
    return figure(traces, 70 + 32 * len(effects), across, down, title).add_vline(0, line=dotted("black"))


def model_table(found: Explanation) -> pd.DataFrame:
    models = found.models
    return pd.DataFrame(
        {
            "Model": [form.capitalize() for form in models.index],
            "Flows": [form_words(form) for form in models.index],
            "AIC": models["aic"],
            "Above the best": models["aic"] - models["aic"].min(),
            "Tested against": [SIMPLER.get(form, DASH).capitalize() for form in models.index],
            "Likelihood ratio": models["likelihood_ratio"],
            "p": models["p"].map(p_value),
        }
    )


def form_words(form: str) -> str:
    return "None" if form == BASELINE else ", ".join(FLOWS[kind] for kind in FORMS[form]).capitalize()


def effect_table(effects: pd.DataFrame, by: str, of: str = "Flow") -> pd.DataFrame:
    """`by` and `of` name the two levels of the index. Ratios are per PER_TRIPS trips, or per past incident."""
    ratios = np.exp(effects[["mean", "lower", "upper"]].where(_informs(effects)))
    table = ratios.set_axis(["Rate ratio", "95% low", "95% high"], axis=1).assign(
        **{"p, by area": effects["p"].map(p_value), "p, shuffled": effects["permutation_p"].map(p_value)},
        Clear=np.where(effects["clear"], "yes", "no"),
    )
    return table.rename(index=FLOWS | ROUTINGS | {"past": "Last year’s count"}).rename_axis([by, of]).reset_index()


def all_tables(found: Explanation) -> dict[str, pd.DataFrame]:
    tables = {
        "Five models": model_table(found),
        "Effects": effect_table(found.effects, "Model"),
        "By routing": effect_table(found.by_routing, "Routing", "Model"),
    }
    splits = {"Crime": found.by_type, "Activity": found.by_activity}
    return tables | {f"By {by.lower()}": effect_table(rows, by) for by, rows in splits.items() if len(rows)}


def charts(found: Explanation) -> list[go.Figure]:
    splits = [
        (found.by_type, PASSING, "crime type"),
        (found.by_type, CHECK_INS, "crime type"),
        (found.by_activity, CHECK_INS, "activity"),
    ]
    by_split = [
        effect_plot(rows.xs(kind, level=1), f"{FLOWS[kind]}, by {by}") for rows, kind, by in splits if len(rows)
    ]
    return [effect_plot(main_effects(found)), *by_split]
