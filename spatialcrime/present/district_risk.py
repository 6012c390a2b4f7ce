"""A fit rolled up to districts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses.counts import counter_for, ordinary_by_area_and_district
from spatialcrime.analyses.crimes import ready_made
from spatialcrime.analyses.district_totals import district_totals
from spatialcrime.cities.district_shares import area_shares, main_districts
from spatialcrime.cities.districts import district_layers, layers_of
from spatialcrime.errors import FitError
from spatialcrime.inference.fit import INTERVAL
from spatialcrime.memo import remembered
from spatialcrime.models.catalog import MODELS
from spatialcrime.present import maps, sentences
from spatialcrime.present.answer import Answer
from spatialcrime.present.area_figures import count_columns
from spatialcrime.present.formats import DASH, plural, times
from spatialcrime.present.layers import risk_layer
from spatialcrime.present.result import ABOVE, USUAL_BAR, Result
from spatialcrime.present.tables import count_column, count_text

MOST_PRINTED = 12
ABOUT = (
    "A district’s figures add up its areas’, and its range comes from their joint uncertainty, which is far narrower "
    f"than their own ranges added together. It is above or below when that is over {USUAL_BAR.certainty:.0%} likely "
    "and its count agrees."
)
DECIMALS = {"Fitted": 0, "Fitted, low": 0, "Fitted, high": 0}


@dataclass(frozen=True, eq=False)
class RollUp:
    layer: str
    result: Result
    districts: pd.DataFrame
    """name, approximate, expected, chance_above, flag, high_on_record, areas_above, and observed, fitted and
    risk with _lower and _upper. NaN where a district has too few people, or no modeled area."""
    shares: np.ndarray
    by_land: bool
    """Whether the shares are of each area's land, and not of its incidents."""
    by_area_alone: bool
    """Whether the incidents were read from files, and have nothing but their areas to give their districts."""


@remembered
def roll_up(answer: Answer, layer: str) -> RollUp:
    result, city, areas = answer.result, answer.study.city, answer.flagged()
    if (draws := answer.fit.joint_draws(answer.study.declared())) is None:
        raise FitError(
            f"{MODELS[result.question.model].name} gives no range for a sum of areas. "
            "Choose a Bayesian model, such as Leroux, under Model settings."
        )
    shares, modeled = area_shares(city, layer, result.spans), result.counts.index
    amounts, crimes = areas["expected"].to_numpy()[modeled], result.question.crimes
    counts = None if ready_made(city, crimes) else ordinary_by_area_and_district(city, crimes, result.spans, layer)
    with_rest = np.column_stack([shares, (1 - shares.sum(axis=1)).round(9)])[modeled]
    expected = amounts @ shares[modeled]
    totals = district_totals(draws * amounts, with_rest, None if counts is None else counts[modeled])[:, :-1]
    fitted = pd.DataFrame(
        np.vstack([totals.mean(axis=0), np.quantile(totals, INTERVAL, axis=0)]).T,
        columns=["fitted", "fitted_lower", "fitted_upper"],
    )
    people = areas["exposure"].to_numpy()[modeled] @ shares[modeled]
    rated = (expected > 0) & (people >= answer.study.exposure.least)
    risks = fitted.div(np.where(rated, expected, np.nan), axis=0).rename(
        columns=lambda name: name.replace("fitted", "risk")
    )
    chance = np.where(rated, (totals > expected).mean(axis=0), np.nan)
    limits, approximate = _observed(answer, layer, shares)
    # As for an area, factors alone neither flag a district nor put it first.
    on_record = expected.clip(*limits)
    sides = [
        (chance > USUAL_BAR.certainty) & (on_record > expected),
        (chance < 1 - USUAL_BAR.certainty) & (on_record < expected),
    ]
    districts = pd.DataFrame(
        {
            "name": district_layers(city)[layer]["name"],
            **count_columns("observed", limits),
            "approximate": approximate,
            "expected": expected,
            "chance_above": chance,
            "flag": np.select(sides, ["Above", "Below"], ""),
            "high_on_record": on_record > expected,
            "areas_above": np.bincount(main_districts(shares)[areas["flag"] == ABOVE] + 1, None, len(expected) + 1)[1:],
        }
    )
    districts = districts.join([fitted.mask(districts["expected"] == 0), risks])
    known, is_read = layers_of(city)[layer], city.incidents is not None and "source" in city.incidents
    by_area_alone = is_read and not (known.has_boundaries or known.column)
    return RollUp(layer, result, districts, shares, known.has_boundaries, by_area_alone)


def _observed(answer: Answer, layer: str, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits of each district's count, as on the CompStat sheet, and whether it has a share of an area's."""
    city, crimes, counts = answer.study.city, answer.study.question.crimes, answer.study.counts
    if not ready_made(city, crimes):
        return counter_for(city, crimes, layer).count(counts.spans).limits, np.zeros(shares.shape[1], bool)
    limits = np.nan_to_num(counts.limits)
    return (limits @ shares).round(), ((shares > 0) & (shares < 1) & (limits[1] > 0)[:, None]).any(axis=0)


def headline(found: RollUp) -> str:
    rated, name = found.districts.dropna(subset="risk"), sentences.crime_name(found.result)
    above, benchmark = (
        rated[rated["flag"] == "Above"].sort_values("risk", ascending=False),
        sentences.benchmark(found.result),
    )
    if above.empty:
        return f"{name}: no district is clearly above {benchmark}."
    top, verb = above.iloc[0], "is" if len(above) == 1 else "are"
    highest = f"{top['name']} is highest, at {times(top['risk'])}."
    return f"{name}: {len(above)} of {len(rated)} districts {verb} above {benchmark}. {highest}"


def table(found: RollUp) -> pd.DataFrame:
    risk = found.districts["risk"]
    order = risk.where(found.districts["high_on_record"], risk.clip(upper=1))
    districts = found.districts.loc[order.sort_values(ascending=False, kind="stable").index]
    names = {
        "name": "District",
        "risk": "Relative risk",
        "risk_lower": "Risk, low",
        "risk_upper": "Risk, high",
        "flag": "Class",
        "observed": "Observed",
        "fitted": "Fitted",
        "fitted_lower": "Fitted, low",
        "fitted_upper": "Fitted, high",
        "areas_above": "Areas well above",
    }
    shown = districts.assign(observed=count_column(districts, "observed"))
    if districts["approximate"].any():
        shown["observed"] = np.where(districts["approximate"], "about ", "") + count_text(districts, "observed")
    return shown[list(names)].rename(columns=names).reset_index(drop=True)


def short_table(found: RollUp) -> pd.DataFrame:
    full = table(found)
    ranges = [
        DASH if np.isnan(low) else f"{low:.2f} to {high:.2f}"
        for low, high in full[["Risk, low", "Risk, high"]].to_numpy()
    ]
    return full[["District", "Relative risk"]].assign(
        **{"Likely range": ranges, "Observed": full["Observed"], "Areas well above": full["Areas well above"]}
    )


def district_map(found: RollUp) -> dict[str, Any]:
    """Each district is filled in its own outline. Beneath, an area has the color of the one that holds most of it."""
    names, size = found.districts["name"], len(found.shares)
    rows = found.districts.reindex([*main_districts(found.shares), *names.index]).reset_index(drop=True)
    layer = risk_layer(rows["risk"], sentences.benchmark(found.result))
    captions = (rows["name"].fillna("In no district") + ": " + layer.captions).tolist()
    fills = [
        {"name": name, "class": int(own), "caption": caption}
        for name, own, caption in zip(names, layer.classes[size:], layer.captions[size:], strict=True)
    ]
    areas = replace(layer, classes=layer.classes[:size], captions=captions[:size])
    return maps.paint_state(areas) | {"districtLayer": found.layer, "districtFills": fills}


def footnotes(found: RollUp) -> list[str]:
    largest, notes = found.shares.max(axis=1), sentences.fit_footnotes(found.result)
    if split := int(((largest > 0) & (largest < 1)).sum()):
        basis = "by land" if found.by_land else "as all their incidents are"
        notes.append(
            f"District lines cut through {plural(split, 'area')}, whose expected counts are shared out {basis}."
        )
        if not found.by_land:
            notes.append("The outlines are traced from the incidents.")
    if found.by_area_alone:
        notes.append("Each incident is in its area’s district. If the files name districts, import the city again.")
    if outside := int((largest == 0).sum()):
        notes.append(f"No district holds {plural(outside, 'area')}.")
    is_range = found.districts["observed_upper"] > found.districts["observed_lower"]
    return notes + sentences.ranges(int(is_range.sum()), "district")
