"""What a stored city holds, and how its totals came about."""

from collections import Counter
from typing import Any

import pandas as pd

from spatialcrime.analyses import crimes
from spatialcrime.cities.city import COUNTED, City
from spatialcrime.cities.districts import district_layers
from spatialcrime.cities.groups import ALL
from spatialcrime.cities.sheet import listed
from spatialcrime.present import sentences
from spatialcrime.present.formats import day, joined, period, plural
from spatialcrime.present.masking import POOLED, publish_tally


def summary(city: City) -> dict[str, Any]:
    tally = publish_tally(city)
    return {
        "city": city.name,
        "simulated": city.simulated,
        "areas": len(city.areas),
        "incidents": {
            "read": tally.totals["read"],
            "counted": tally.totals[COUNTED],
            "left_out": {reason: count for reason, count in tally.totals.items() if reason not in ("read", COUNTED)},
        },
        "crimes": {name: outcomes[COUNTED] for name, outcomes in tally.by_type.items()},
        "pooled": tally.pooled,
        "crime_types": {
            name: {
                "groups": kind.groups,
                "sensitive": kind.sensitive,
                "dates": [list(map(str, span)) for span in kind.spans],
            }
            for name, kind in city.crime_types.items()
        },
        "covariates": {name: measure.label for name, measure in city.measures.items()},
        "commuting": city.commuting is not None,
        "trips": _trips(city),
        "districts": {layer: len(rows) for layer, rows in district_layers(city).items()},
        "notes": city.notes,
    }


def _trips(city: City) -> dict[str, Any] | None:
    if (record := city.trip_record) is None:
        return None
    totals = sum(map(Counter, record.tally.values()), Counter[str]())
    return {
        "read": totals.total(),
        "counted": totals.pop(COUNTED),
        "left_out": dict(totals),
        "dates": [list(map(str, span)) for span in record.spans],
        "fraction": record.fraction,
    }


def reach(city: City) -> str:
    """How far the record now runs, so that an update which added nothing is noticed. Empty without dates."""
    ends = {name: kind.spans[-1][1] for name, kind in city.crime_types.items() if kind.spans}
    if not ends:
        return ""
    behind = [name for name, end in ends.items() if end < max(ends.values())]
    return f"The record runs to {day(max(ends.values()))}" + (f", except for {listed(behind, 4)}." if behind else ".")


def trip_sentence(city: City) -> str:
    """Empty without trips."""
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
    incidents = summary(city)["incidents"]
    if not city.crime_types:
        return f"{plural(len(city.areas), 'area')}, and no incidents yet."
    if incidents["read"] is None:
        return f"{plural(len(city.areas), 'area')}. The totals are hidden, because they are small and sensitive."
    return f"{plural(len(city.areas), 'area')}; {_counted(incidents, 'offense')}"


def crime_table(city: City) -> pd.DataFrame:
    tally, rows = publish_tally(city), []
    reasons = [reason for reason in tally.totals if reason not in ("read", COUNTED)]
    for name, outcomes in sorted(tally.by_type.items(), key=lambda item: -(item[1][COUNTED] or 0)):
        kind = city.crime_types[tally.pooled[0] if name == POOLED else name]
        rows.append(
            {
                "Crime type": name,
                "Counted": outcomes[COUNTED],
                **{reason.capitalize(): outcomes.get(reason, 0) for reason in reasons},
                "Groups": "" if name == POOLED else ", ".join(kind.groups),
                "Dates": "" if name == POOLED else period(kind.spans),
                "Sensitive": "yes" if kind.sensitive or name == POOLED else "",
            }
        )
    return pd.DataFrame(rows or {"Counted": []}).astype(
        {outcome.capitalize(): "Int64" for outcome in [COUNTED, *reasons]}
    )


def tally_footnote(city: City) -> str:
    tally = publish_tally(city)
    notes = (
        [f"{plural(len(tally.pooled), 'type')} share one row, to hide small sensitive counts."]
        if len(tally.pooled) > 1
        else []
    )
    if any((count or 0) < 0 for outcomes in tally.by_type.values() for count in outcomes.values()):
        notes.append("A figure below zero comes from withdrawals of reports that predate these files.")
    return " ".join(notes)


def group_table(city: City) -> pd.DataFrame:
    rows = [
        (name, "yes" if crimes.is_sensitive(city, (name,)) else "", ", ".join(_members(choice)))
        for name, choice in crimes.crime_choices(city).items()
        if choice.is_group and name != ALL
    ]
    return pd.DataFrame(rows, columns=["Group", "Sensitive", "Types"])


def _members(choice: crimes.Choice) -> list[str]:
    return [*sorted(choice.types - choice.flagged_only), *(f"flagged {name}" for name in sorted(choice.flagged_only))]


def measure_table(city: City) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Measure": [measure.label for measure in city.measures.values()],
            "Name": list(city.measures),
            "Median": city.values.median().to_numpy().round(2),
            "Areas without it": city.values.isna().sum().to_numpy(),
        }
    )
