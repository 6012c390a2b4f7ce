"""What changed lately, in words and tables."""

from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.analyses.recent.counting import (
    FOUR_WEEKS,
    LAST_YEAR,
    WEEK,
    YEAR_TO_DATE,
    Comparison,
    Recent,
    recent_by_area,
)
from spatialcrime.analyses.recent.drivers import find_driver
from spatialcrime.memo import remembered
from spatialcrime.question.places import Place
from spatialcrime.question.question import Question
from spatialcrime.results.answer import count_columns
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, day, joined, percent_change, period, plural, signed
from spatialcrime.views import sentences
from spatialcrime.views.layers import CONTRASTS, Layer, classed
from spatialcrime.views.maps import paint_state
from spatialcrime.views.tables import TOP_AREAS, count_column, count_text
from spatialcrime.views.view import Content, Table

# From one incident to three is not worth calling +200%.
FEWEST_FOR_PERCENT = 10
FLAGS = {1: "Rose", -1: "Fell", 0: ""}
VERDICTS: dict[int | None, str] = {1: "a rise beyond chance", -1: "a fall beyond chance", 0: "which could be chance"}
ABOUT = (
    "A change is flagged only if it is beyond the swings that this record usually shows. An area must also have moved "
    "more than the city, and the test allows for how many areas there are. Late reports can make the last few days low."
)


def name(change: Comparison) -> str:
    return f"{change.window}, against {change.against}"


def lead_order(window: str, against: str, city_moved: bool, part_moved: bool) -> tuple[bool, ...]:
    """Sorts first a comparison in which the city changed beyond chance, then a part of it, then the usual one."""
    # The months before the year to date are other seasons.
    is_fair = window != YEAR_TO_DATE or against == LAST_YEAR
    city, anything = is_fair and city_moved, is_fair and (city_moved or part_moved)
    return not city, not anything, not is_fair, window != FOUR_WEEKS, window == WEEK, against != LAST_YEAR


def comparable(recent: Recent) -> dict[str, Comparison]:
    """The comparisons by name, the one to lead with first."""

    def order(change: Comparison) -> tuple[bool, ...]:
        return lead_order(change.window, change.against, bool(change.city_flag), bool(change.flags.any()))

    return {name(change): change for change in sorted(recent.comparisons, key=order) if change.earlier}


def by_place(change: Comparison) -> pd.DataFrame:
    """now and earlier, each with its limits, and flag."""
    earlier = change.earlier.limits if change.earlier else np.full(change.now.limits.shape, np.nan)
    return pd.DataFrame(count_columns("now", change.now.limits) | count_columns("earlier", earlier)).assign(
        flag=change.flags
    )


def has_areas(change: Comparison) -> bool:
    """False for a sensitive crime over a few weeks, which only the city and large places show."""
    return bool(np.isfinite(_gaps(change)).any())


def source(recent: Recent) -> str:
    city = sentences.city_name(recent.city, recent.simulated)
    return sentences.with_version(str(recent.selection), city, f"up to {day(recent.today)}")


def provenance(recent: Recent, change: Comparison) -> str:
    dates = f"{period([change.dates])}, against {period([change.earlier_dates])}"
    city = sentences.city_name(recent.city, recent.simulated)
    return " · ".join([city, dates, plural(change.now.whole_city, "incident")])


def as_of(recent: Recent) -> str:
    return (
        f"“Now” is {day(recent.today)}, the last day on record in this period. City totals include unplaced incidents."
    )


def warnings(recent: Recent, change: Comparison) -> list[str]:
    return [*recent.cautions, *(_left_out(change) if _lacks_much(change) else [])]


def footnotes(recent: Recent, change: Comparison) -> list[str]:
    assert change.earlier
    ranges = sentences.ranges(int((change.now.is_range | change.earlier.is_range).sum()))
    return [as_of(recent), *([] if _lacks_much(change) else _left_out(change)), *ranges]


def _lacks_much(change: Comparison) -> bool:
    return not has_areas(change) or change.now.left_out > sentences.MUCH_UNPLACED * change.now.total


def _left_out(change: Comparison) -> list[str]:
    assert change.earlier
    now, then = change.now.left_out, change.earlier.left_out
    text = (
        f"Small areas leave out the sensitive records, {now:,} now and {then:,} then, as {sentences.WHERE_THEY_COUNT}."
    )
    return [text] if now or then or not has_areas(change) else []


def totals(change: Comparison, today: date) -> str:
    """The start of a sentence."""
    assert change.earlier
    then = change.against if change.against == LAST_YEAR else f"in {change.against}"
    now = plural(change.now.whole_city, "incident")
    return f"{sentences.window_words(change.window, today)}: {now}, against {change.earlier.whole_city:,} {then}"


def finding(recent: Recent, change: Comparison) -> str:
    size = f" ({_percent(change)})".replace(f" ({DASH})", "")
    verdict = VERDICTS.get(change.city_flag, "untested, since the record does not show its swings from week to week")
    moved = [
        f"{plural(count, 'area')} {verb.lower()}"
        for flag, verb in FLAGS.items()
        if flag and (count := int((change.flags == flag).sum()))
    ]
    areas = [f"{joined(moved) or 'No area changed'} beyond chance."] if has_areas(change) else []
    return " ".join(
        [f"{totals(change, recent.today)}{size}, {verdict}.", *areas, *sentences.staleness(recent.record_ends)]
    )


def city_table(recent: Recent) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for change in recent.comparisons:
        row = rows.setdefault(change.window, {"Window": change.window, "Dates": period([change.dates])})
        row |= {
            "Incidents": f"{change.now.whole_city:,}",
            change.against.removeprefix("the ").capitalize(): f"{change.earlier.whole_city:,}"
            if change.earlier
            else DASH,
            f"Change on {change.against}": _percent(change) + (" (beyond chance)" if change.city_flag else ""),
        }
    return pd.DataFrame(rows.values())


def area_table(recent: Recent, change: Comparison) -> pd.DataFrame:
    """The areas that have both counts: the flagged ones first, then by how far the change is from chance."""
    areas, gaps = by_place(change), _gaps(change)
    size = (gaps / np.sqrt(areas["now_lower"] + areas["earlier_lower"])).abs()
    table = pd.DataFrame(
        {
            "Area": recent.areas["label"],
            "Now": count_column(areas, "now"),
            "Then": count_column(areas, "earlier"),
            "Change": (areas["now"] - areas["earlier"]).astype("Int64"),
            "Beyond chance": areas["flag"].map(FLAGS),
        }
    )
    order = pd.DataFrame({"flag": areas["flag"].abs(), "size": size})[gaps.notna()]
    return table.loc[order.sort_values(["flag", "size"], ascending=False, kind="stable").index]


def largest(by_area: pd.DataFrame) -> pd.DataFrame:
    """The head of `area_table`."""
    top = by_area.head(TOP_AREAS)
    changes = top["Change"].astype(object).map(signed, na_action="ignore")
    return top.assign(Change=changes).replace({"Beyond chance": {"": "No"}})


@remembered
def all_areas(recent: Recent) -> pd.DataFrame:
    tables = {
        title: area_table(recent, change).join(recent.areas["id"].rename("ID"))
        for title, change in comparable(recent).items()
    }
    return pd.concat(tables, names=["Comparison"]).reset_index(level=0)


def layer(change: Comparison) -> Layer:
    """The scale widens with the counts, so that chance differences stay pale."""
    areas = by_place(change)
    unit = max(round(float(np.sqrt(areas["now_lower"].mean() + areas["earlier_lower"].mean()))), 1)
    edges = [unit + 1, 2 * unit + 1, 4 * unit + 1]
    breaks = [*(0.5 - edge for edge in edges[::-1]), *(edge - 0.5 for edge in edges)]
    labels = [
        *(f"Down {edge:,} or more" for edge in edges[::-1]),
        f"Within {unit:,}",
        *(f"Up {edge:,} or more" for edge in edges),
    ]
    captions = (count_text(areas, "earlier") + " → " + count_text(areas, "now")).tolist()
    return classed("Change in incidents", _gaps(change), breaks, CONTRASTS, labels, captions, "Not shown")


def overlays(change: Comparison) -> dict[str, pd.Series]:
    return {f"{FLAGS[flag]} beyond chance": pd.Series(change.flags == flag) for flag in (1, -1)}


def _gaps(change: Comparison) -> pd.Series:
    assert change.earlier
    return pd.Series(change.now.estimate - change.earlier.estimate)


def _percent(change: Comparison) -> str:
    earlier = change.earlier.whole_city if change.earlier else 0
    return percent_change(change.now.whole_city / earlier) if earlier >= FEWEST_FOR_PERCENT else DASH


def behind(run: Runner, question: Question, change: Comparison, place: Place) -> list[str]:
    """A sentence, if one kind of incident accounts for the change."""
    drivers = run.need(find_driver(question, place, (change.earlier_dates, change.dates)))
    return [driver.sentence(name(change)) for driver in drivers]


def change(run: Runner, question: Question, comparison: str = "") -> Content:
    changes = run.need(recent_by_area(question))
    known = comparable(changes)
    chosen = known.get(comparison) or next(iter(known.values()))
    by_area, every = area_table(changes, chosen), all_areas(changes)
    return Content(
        headline=f"{sentences.crime_words(changes.selection)}. {finding(changes, chosen)}",
        provenance=provenance(changes, chosen),
        source=source(changes),
        warnings=warnings(changes, chosen),
        findings=behind(run, question, chosen, Place()),
        maps=lambda: {"": paint_state(layer(chosen), overlays(chosen))} if len(by_area) else {},
        tables={
            "largest": Table("Largest changes", largest(by_area)),
            "city": Table("The city", city_table(changes)),
            "areas": Table("Change by area", by_area, printed=False, by_area=True),
            "flagged": Table("Beyond chance", every[every["Beyond chance"] != ""], printed=False),
        },
        footnotes=footnotes(changes, chosen),
        methods=[ABOUT],
    )
