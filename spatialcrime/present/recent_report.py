"""What changed lately, in words and tables."""

import numpy as np
import pandas as pd

from spatialcrime.analyses.recent import FOUR_WEEKS, LAST_YEAR, WEEK, YEAR_TO_DATE
from spatialcrime.present import sentences
from spatialcrime.present.formats import DASH, day, joined, period, plural, signed
from spatialcrime.present.layers import CONTRASTS, Layer, classed
from spatialcrime.present.masking_over_time import Change, Changes
from spatialcrime.present.tables import TOP_AREAS, count_text

FLAGS = {1: "Rose", -1: "Fell", 0: ""}
VERDICTS = {1: "a rise beyond chance", -1: "a fall beyond chance", 0: "which could be chance"}
ABOUT = (
    "A change is flagged only if it is beyond the swings that this record usually shows. An area must also have moved "
    "more than the city, and the test allows for how many areas there are. Late reports can make the last few days low."
)


def name(change: Change) -> str:
    return f"{change.window}, against {change.against}"


def lead_order(window: str, against: str, city_moved: bool, part_moved: bool) -> tuple[bool, ...]:
    """Sorts first a comparison in which the city changed beyond chance, then a part of it, then the usual one."""
    # The months before the year to date are other seasons.
    is_fair = window != YEAR_TO_DATE or against == LAST_YEAR
    city, anything = is_fair and city_moved, is_fair and (city_moved or part_moved)
    return not city, not anything, not is_fair, window != FOUR_WEEKS, window == WEEK, against != LAST_YEAR


def comparable(changes: Changes) -> dict[str, Change]:
    """By name, the one to lead with first."""

    def order(change: Change) -> tuple[bool, ...]:
        return lead_order(change.window, change.against, change.city["flag"] in (1, -1), change.areas["flag"].any())

    known = [c for c in changes.comparisons if c.areas["earlier"].notna().any() or c.areas["earlier_hidden"].any()]
    return {name(c): c for c in sorted(known, key=order)}


def source(changes: Changes) -> str:
    city = sentences.city_name(changes.city, changes.simulated)
    return sentences.with_version(joined(changes.crimes), city, f"up to {day(changes.today)}")


def provenance(changes: Changes, change: Change) -> str:
    about = "about " * (changes.approximate and not change.city["now_hidden"])
    count = f"{about}{_counts(change.city.to_frame().T, 'now').iloc[0]} incidents"
    dates = f"{period([change.dates])}, against {period([change.earlier_dates])}"
    return " · ".join([sentences.city_name(changes.city, changes.simulated), dates, count])


def as_of(changes: Changes) -> str:
    totals = "are approximate, to hide small counts" if changes.approximate else "include unplaced incidents"
    return f"“Now” is {day(changes.today)}, the last day on record in this period. City totals {totals}."


def finding(changes: Changes, change: Change) -> str:
    now, earlier = (_counts(change.city.to_frame().T, side).iloc[0] for side in ("now", "earlier"))
    size = f" ({_percent(change.city['now'], change.city['earlier'])})".replace(f" ({DASH})", "")
    verdict = VERDICTS.get(change.city["flag"], "untested, since the record does not show its swings from week to week")
    then = change.against if change.against == LAST_YEAR else f"in {change.against}"
    text = f"{sentences.window_words(change.window, changes.today)}: {now} incidents, against {earlier} {then}"
    moved = [
        f"{plural(count, 'area')} {verb.lower()}"
        for flag, verb in FLAGS.items()
        if flag and (count := int((change.areas["flag"] == flag).sum()))
    ]
    parts = [f"{text}{size}, {verdict}.", f"{joined(moved) or 'No area changed'} beyond chance."]
    return " ".join([*parts, *sentences.staleness(changes.record_ends)])


def city_table(changes: Changes) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for change in changes.comparisons:
        city, title = change.city.to_frame().T, change.against.removeprefix("the ").capitalize()
        row = rows.setdefault(change.window, {"Window": change.window, "Dates": period([change.dates])})
        flag = " (beyond chance)" if change.city["flag"] else ""
        row |= {
            "Incidents": _counts(city, "now").iloc[0],
            title: _counts(city, "earlier").iloc[0],
            f"Change on {change.against}": _percent(change.city["now"], change.city["earlier"]) + flag,
        }
    return pd.DataFrame(rows.values())


def area_table(change: Change) -> pd.DataFrame:
    """The flagged areas first, then by how far the change is from chance."""
    areas = change.areas
    gap = areas["now"] - areas["earlier"]
    order = pd.DataFrame({"flag": areas["flag"].abs(), "size": (gap / np.sqrt(areas["now"] + areas["earlier"])).abs()})
    table = pd.DataFrame(
        {
            "Area": areas["label"],
            "Now": _counts(areas, "now") if areas["now_hidden"].any() else areas["now"].astype("Int64"),
            "Then": _counts(areas, "earlier") if areas["earlier_hidden"].any() else areas["earlier"].astype("Int64"),
            "Change": gap.astype("Int64"),
            "Beyond chance": areas["flag"].map(FLAGS),
        }
    )
    return table.loc[order.sort_values(["flag", "size"], ascending=False, kind="stable").index]


def largest(by_area: pd.DataFrame) -> pd.DataFrame:
    """The head of `area_table`."""
    top = by_area.head(TOP_AREAS)
    changes = top["Change"].astype(object).map(signed, na_action="ignore")
    return top.assign(Change=changes).replace({"Beyond chance": {"": "No"}})


def all_areas(changes: Changes) -> pd.DataFrame:
    tables = {title: area_table(change).assign(ID=change.areas["id"]) for title, change in comparable(changes).items()}
    return pd.concat(tables, names=["Comparison"]).reset_index(level=0)


def layer(change: Change) -> Layer:
    """The scale widens with the counts, so that chance differences stay pale."""
    areas = change.areas
    unit = max(round(float(np.sqrt(np.nan_to_num(areas["now"].mean()) + np.nan_to_num(areas["earlier"].mean())))), 1)
    edges = [unit + 1, 2 * unit + 1, 4 * unit + 1]
    breaks = [*(0.5 - edge for edge in edges[::-1]), *(edge - 0.5 for edge in edges)]
    labels = [
        *(f"Down {edge:,} or more" for edge in edges[::-1]),
        f"Within {unit:,}",
        *(f"Up {edge:,} or more" for edge in edges),
    ]
    captions = [f"{then} → {now}" for then, now in zip(_counts(areas, "earlier"), _counts(areas, "now"), strict=True)]
    return classed(
        "Change in incidents", areas["now"] - areas["earlier"], breaks, CONTRASTS, labels, captions, "Hidden"
    )


def overlays(change: Change) -> dict[str, pd.Series]:
    return {f"{FLAGS[flag]} beyond chance": change.areas["flag"] == flag for flag in (1, -1)}


def _counts(table: pd.DataFrame, side: str) -> pd.Series:
    return count_text(table[side].astype(float), table[f"{side}_hidden"].astype(bool))


def _percent(now: float, earlier: float) -> str:
    return f"{signed(100 * (now / earlier - 1))}%" if earlier > 0 and now >= 0 else DASH
