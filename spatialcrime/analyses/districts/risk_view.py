"""Risk by district, in words, tables and a map."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses.districts.roll_up import RollUp, roll_up
from spatialcrime.city.districts.layers import name_layer
from spatialcrime.city.districts.shares import main_districts
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, plural, times
from spatialcrime.views import maps, sentences
from spatialcrime.views.layers import risk_layer
from spatialcrime.views.tables import count_column, count_text
from spatialcrime.views.view import Content, Table

MOST_PRINTED = 12
ABOUT = (
    "A district’s figures add up its areas’, and its range comes from their joint uncertainty, which is far narrower "
    f"than their own ranges added together. It is above or below when that is over {USUAL_BAR.certainty:.0%} likely "
    "and its count agrees."
)
DECIMALS = {"Fitted": 0, "Fitted, low": 0, "Fitted, high": 0}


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


def risk_by_district(run: Runner, question: Question, layer: str | None = None, most: int = MOST_PRINTED) -> Content:
    found = roll_up(run.fit(question), name_layer(run.city, layer))
    count = len(found.districts)
    cut = [f"The table has the {most} highest of {count} districts."] if count > most else []
    return Content(
        headline=headline(found),
        provenance=sentences.provenance(found.result),
        source=f"{found.layer} · {sentences.full_provenance(found.result)}",
        warnings=sentences.warnings(found.result),
        maps=lambda: {"": district_map(found)},
        tables={
            "highest": Table("Highest-risk districts", short_table(found).head(most)),
            "districts": Table("Risk by district", table(found), DECIMALS, printed=False),
        },
        footnotes=[*cut, *footnotes(found)],
        methods=[ABOUT],
    )
