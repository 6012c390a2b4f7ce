"""What a stored city holds, and how its totals came about."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from spatialcrime.city.choices import city_totals, crime_choices, totals_of, type_label, types_in
from spatialcrime.city.city import COUNTED, WITHHELD, City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.city.filtering import NEEDS_IMPORT, values_on_offer
from spatialcrime.city.groups import ALL
from spatialcrime.text import day, joined, listed, period, plural
from spatialcrime.views import sentences, tables
from spatialcrime.views.city.sensitive import table


def summary(city: City) -> dict[str, Any]:
    return {
        "city": city.name,
        "simulated": city.simulated,
        "areas": len(city.areas),
        "incidents": _incidents(city),
        "crimes": {name: outcomes[COUNTED] for name, outcomes in city.tally.items()},
        "sensitive": tables.to_plain(table(city).rename(columns=str.lower), "records"),
        "crime_types": {
            name: {
                "label": kind.label or name,
                "groups": kind.groups,
                "sensitive": kind.sensitive,
                "dates": [list(map(str, span)) for span in kind.spans],
            }
            for name, kind in city.crime_types.items()
        },
        "covariates": {name: measure.label for name, measure in city.measures.items()},
        "filters": filters(city),
        "commuting": city.commuting is not None,
        "trips": _trips(city),
        "districts": {layer: len(rows) for layer, rows in district_layers(city).items()},
        "notes": city.notes,
    }


def filters(city: City) -> dict[str, list[str]]:
    return values_on_offer(city, slice(None))


def filter_lines(city: City) -> list[str]:
    if city.incidents is None:
        return []
    lines = [f"Filter by {heading}: {listed(values, 12, '; ')}" for heading, values in filters(city).items()]
    return lines or [NEEDS_IMPORT.format(city.name)]


def _incidents(city: City) -> dict[str, Any]:
    """A copy for sharing has no row for a type that was sensitive as a whole."""
    unnamed = (city.withheld.get(ALL) or 0) - sum(outcomes.get(WITHHELD, 0) for outcomes in city.tally.values())
    return _totals([*city.tally.values(), *([{WITHHELD: unnamed}] if unnamed > 0 else [])])


def _trips(city: City) -> dict[str, Any] | None:
    if (record := city.trip_record) is None:
        return None
    dates = [list(map(str, span)) for span in record.spans]
    return _totals(record.tally.values()) | {"dates": dates, "fraction": record.fraction}


def _totals(tally: Iterable[dict[str, int]]) -> dict[str, Any]:
    totals = Counter({COUNTED: 0})
    for outcomes in tally:
        totals.update(outcomes)
    return {"read": totals.total(), "counted": totals.pop(COUNTED), "left_out": dict(totals)}


def reach(city: City) -> str:
    """How far the record now runs, so that an update which added nothing is noticed. Empty without dates."""
    ends = {name: kind.spans[-1][1] for name, kind in city.crime_types.items() if kind.spans}
    if not ends:
        return ""
    behind = [name for name, end in ends.items() if end < max(ends.values())]
    return f"The record runs to {day(max(ends.values()))}" + (f", except for {listed(behind, 4)}." if behind else ".")


def trip_sentence(city: City) -> str:
    """A sentence on the trips, which is empty without any."""
    if not (city.trip_record and (trips := _trips(city))):
        return ""
    sample = f", a sample of one in {1 / trips['fraction']:,.0f}" if trips["fraction"] < 1 else ""
    return f"Trips, {period(city.trip_record.spans)}{sample}: {_counted(trips, 'trip')}"


def _counted(tally: dict[str, Any], noun: str) -> str:
    reasons = [f"{count:,} {reason}" for reason, count in tally["left_out"].items()]
    ending = f"Left out: {joined(reasons)}." if reasons else "None was left out."
    return f"{tally['counted']:,} of {plural(tally['read'], noun)} counted. {ending}"


def source(city: City) -> str:
    return sentences.with_version(sentences.city_name(city.name, city.simulated))


def tally_sentence(city: City) -> str:
    if not city.crime_types:
        return f"{plural(len(city.areas), 'area')}, and no incidents yet."
    return f"{plural(len(city.areas), 'area')}; {_counted(_incidents(city), 'offense')}"


def crime_table(city: City) -> pd.DataFrame:
    reasons, totals = list(_totals(city.tally.values())["left_out"]), city_totals(city)
    sensitive = totals[totals["sensitive"]].groupby("type")[COUNTED].sum()
    rows = [
        {
            "Crime type": type_label(name, kind),
            **{outcome.capitalize(): city.tally[name].get(outcome, 0) for outcome in (COUNTED, *reasons)},
            "Groups": ", ".join(kind.groups),
            "Dates": period(kind.spans),
            "Sensitive": "all" if kind.sensitive else f"{sensitive[name]:,}" if sensitive.get(name) else "",
        }
        for name, kind in sorted(city.crime_types.items(), key=lambda item: -city.tally[item[0]][COUNTED])
    ]
    return pd.DataFrame(rows or {"Counted": []})


def tally_footnote(city: City) -> str:
    is_negative = any(count < 0 for outcomes in city.tally.values() for count in outcomes.values())
    return "A figure below zero comes from withdrawals of reports that predate these files." if is_negative else ""


def group_table(city: City) -> pd.DataFrame:
    rows = []
    for label, choice in crime_choices(city).items():
        if choice.is_group and label != ALL:
            sensitive, in_part = totals_of(city, [label])["sensitive"], types_in(city, (label,)) - choice.whole
            members = [type_label(name, city.crime_types[name]) for name in sorted(choice.whole)]
            members += [f"{'flagged' if name in choice.flagged else 'some'} {name}" for name in sorted(in_part)]
            types = ", ".join(members) + (f" ({choice.filter})" if choice.filter else "")
            rows.append((label, "yes" if sensitive.all() else "in part" if sensitive.any() else "", types))
    return pd.DataFrame(rows, columns=["Group", "Sensitive", "Types"])


def measure_table(city: City) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Measure": [measure.label for measure in city.measures.values()],
            "Name": list(city.measures),
            "Median": city.values.median().to_numpy().round(2),
            "Areas without it": city.values.isna().sum().to_numpy(),
        }
    )
