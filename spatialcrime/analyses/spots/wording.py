"""Hot and cold spots in words, tables and map layers."""

import numpy as np
import pandas as pd

from spatialcrime.analyses.spots.classes import (
    CERTAINTY,
    CITY,
    COLD,
    COOLING,
    HIGH,
    HOT,
    LOW,
    NEITHER,
    WARMING,
    Spots,
    sides,
)
from spatialcrime.analyses.spots.fitting import SEASONED_YEARS
from spatialcrime.engine.diagnostics import AGREEING_FITTED
from spatialcrime.results.result import RATED
from spatialcrime.text import (
    amount_range,
    chance,
    joined,
    listed,
    percent,
    percent_change,
    period,
    plural,
    times,
)
from spatialcrime.views import estimates, sentences
from spatialcrime.views.layers import CONTRASTS, NO_VALUE, Layer, classed, ranges, risk_layer
from spatialcrime.views.tables import TOP_AREAS, range_text
from spatialcrime.views.tiles import Tile

COLORS = {
    HOT: "#d7301f",
    COOLING: "#fdae61",
    HIGH: "#fde3d3",
    NEITHER: "#f7f7f7",
    LOW: "#d2e3ef",
    WARMING: "#9e7bc4",
    COLD: "#5b9bd0",
}
LATEST_PERIODS = 3
NONE_TO_WATCH = "No area is clearly high or rising, so there is none to watch."
_UNCLEAR = "Not clear"
_ORDER = (HOT, HIGH, WARMING, COOLING, COLD, NEITHER, LOW)
_SHORT_CLASSES = {HOT: "Hot", HIGH: "High", WARMING: "Low, rising", COOLING: "High, falling"}
_COLUMNS = {
    "label": "Area",
    "flag": "Class",
    "chance": "Chance of that class",
    "relative_risk": "Relative risk",
    "risk_lower": "Risk, low",
    "risk_upper": "Risk, high",
    "chance_high": "Chance high",
    "growth": "Growth",
    "growth_lower": "Growth, low",
    "growth_upper": "Growth, high",
    "chance_rising": "Chance rising",
    "own_growth": "Own growth",
    "own_growth_lower": "Own growth, low",
    "own_growth_upper": "Own growth, high",
    "quiet_lately": "Quiet lately",
    "district": "District",
    "id": "ID",
}
ABOUT_SPOTS = (
    f"A hot spot is over {CERTAINTY:.0%} likely to be above the city’s rate, and as likely to be gaining. A cold spot "
    "is below on both. Growth is measured against the city’s own trend unless the page says otherwise, so a hot "
    "spot can be level while the city falls. Ordinary swings from one period to the next are allowed for."
)


def headline(spots: Spots, areas: pd.DataFrame, against: str) -> str:
    """`areas` is `spots.flagged(against)`."""
    hot, cold = ((areas["flag"] == flag).sum() for flag in (HOT, COLD))
    up, down = ("gaining on the city", "falling behind it") if against == CITY else ("rising", "falling")
    text = f"{plural(hot, 'hot spot')}, high and {up}" if hot else f"no area is clearly both high and {up}"
    colds = f"{plural(cold, 'cold spot')}, low and {down}" if cold else "no cold spot"
    return f"{sentences.crime_name(spots)}: {text}. There {'are' if cold > 1 else 'is'} {colds}."


def warnings(spots: Spots) -> list[str]:
    found = sentences.data_warnings(spots)
    if spots.question.family == "poisson":
        found.append("As Poisson, this model takes ordinary swings for trends, and usually flags far too many areas.")
    return found


def footnotes(spots: Spots) -> list[str]:
    periods, notes = spots.periods, []
    partial = [period(spans) for spans, share in zip(periods.spans, periods.covered, strict=True) if share < 1]
    if partial:
        notes.append(
            f"Partly covered: {joined(partial)}. That is compared with the same dates of other years where there are "
            f"any, and the charts scale it to a whole {periods.by}."
        )
    if empty := [
        label for label, total in zip(periods.labels, np.nansum(spots.counts, axis=1), strict=True) if not total
    ]:
        notes.append(f"There is no incident at all in {listed(empty, 6)}, which the trends leave out.")
    if lacking := int((np.isnan(spots.counts).any(axis=0) & ~np.isnan(spots.counts).all(axis=0)).sum()):
        notes.append(f"Some periods are unknown in {plural(lacking, 'area')}; the trend lines estimate them.")
    if periods.years < SEASONED_YEARS:
        notes.append("With under two years, a season cannot be told from a trend.")
    return notes + sentences.map_footnotes(spots)


def city_trend(spots: Spots) -> str:
    ratio, lower, upper = spots.city_growth()
    if lower <= 1 <= upper:
        return "Across the city, the rate shows no clear trend."
    likely = " to ".join(percent(abs(limit - 1)) for limit in ((lower, upper) if ratio > 1 else (upper, lower)))
    moved = f"{'rose' if ratio > 1 else 'fell'} {percent(abs(ratio - 1))} a {spots.step}"
    season = " That may be the season." if spots.periods.years < SEASONED_YEARS else ""
    return f"Across the city, the rate {moved} (likely {likely}).{season}"


def false_flags(areas: pd.DataFrame) -> float:
    return float((1 - areas["chance"][areas["flag"].isin([HOT, COLD])]).sum())


def figures(spots: Spots, areas: pd.DataFrame) -> list[Tile]:
    hot, cold = ((areas["flag"] == flag).sum() for flag in (HOT, COLD))
    return [
        ("Hot / cold spots", f"{hot} / {cold}", f"of {(areas['status'] == RATED).sum():,} areas"),
        ("Likely false", f"{false_flags(areas):.1f}", "of those flags"),
        _trend_tile(f"City’s trend a {spots.step}", *spots.city_growth()),
    ]


def of_area(spots: Spots, area: pd.Series, against: str) -> tuple[list[Tile], str]:
    if area["status"] != RATED:
        return [], f"Not rated: it has {sentences.lack_of(spots, area['status'])}."
    tiles = [
        (
            "Relative risk",
            times(area["relative_risk"]),
            amount_range(area["risk_lower"], area["risk_upper"]),
        ),
        _trend_tile(_growth_title(spots, against), *area[["growth", "growth_lower", "growth_upper"]]),
    ]
    chances = f"Chance that it is high: {chance(area['chance_high'])}; rising: {chance(area['chance_rising'])}."
    latest = " Its latest count is well below its trend." if area["quiet_lately"] else ""
    return tiles, f"{area['flag']}. {chances}{latest}"


def ranked(spots: Spots, areas: pd.DataFrame) -> pd.DataFrame:
    """The areas by class, then the surest, then the highest lately. The index stays the area's."""
    table = _in_order(spots, areas).assign(quiet_lately=areas["quiet_lately"].map({True: "yes", False: ""}))
    return table[list(_COLUMNS)].rename(columns=_COLUMNS)


def _in_order(spots: Spots, areas: pd.DataFrame) -> pd.DataFrame:
    place = areas["flag"].map({flag: number for number, flag in enumerate(_ORDER)})
    level = np.fmin(spots.risk_in(spots.latest), spots.crude.ratio)
    order = areas.assign(place=place, chance=areas["chance"].round(2), level=level)
    return areas.loc[order.sort_values(["place", "chance", "level"], ascending=[True, False, False]).index]


def watch_list(spots: Spots, areas: pd.DataFrame) -> pd.DataFrame:
    """The areas that are high or rising, with their latest counts and own trend."""
    watched = _in_order(spots, areas).query("watch")
    table = pd.DataFrame({"Area": watched["label"], "Class": watched["flag"].map(_SHORT_CLASSES)})
    latest = spots.limits[:, -_latest_periods(spots) :, watched.index].T
    table[latest_title(spots)] = [" · ".join(range_text(low, high, "–") for low, high in row) for row in latest]
    trends = watched[["own_growth", "own_growth_lower", "own_growth_upper"]].to_numpy()
    return table.assign(**{own_trend_title(spots): [_trend(*row) for row in trends]})


def unwatched(areas: pd.DataFrame) -> list[str]:
    if not (count := int(((areas["flag"] == HOT) & ~areas["watch"]).sum())):
        return []
    return [f"The areas to watch leave out {plural(count, 'hot spot')} whose latest count is well below the trend."]


def latest_title(spots: Spots) -> str:
    first, *_, last = spots.periods.labels[-_latest_periods(spots) :]
    return f"{first} to {last}" + (" (part)" if spots.periods.covered[-1] < 1 else "")


def _latest_periods(spots: Spots) -> int:
    """Ranges take twice the room."""
    return 2 if spots.areas["masked"].any() else LATEST_PERIODS


def own_trend_title(spots: Spots) -> str:
    return f"Own trend a {spots.step}"


def top_spots(spots: Spots, areas: pd.DataFrame) -> pd.DataFrame:
    """The head of `watch_list`, with each area's level."""
    top = watch_list(spots, areas).head(TOP_AREAS)
    top.insert(2, "Relative risk", areas["relative_risk"][top.index])
    return top


def model_figures(spots: Spots) -> pd.DataFrame:
    tables = {name: estimates.hyperparameter_table(table) for name, table in spots.hyperparameters.items()}
    return pd.concat(tables, names=["Model"]).reset_index(level=0)


def agreement(fast: Spots, exact: Spots, against: str) -> str:
    pairs = ((fast.risk, exact.risk), (fast.growth, exact.growth))
    risk, growth = (float((np.abs(ours.mean - theirs.mean) / theirs.sd).max()) for ours, theirs in pairs)
    differing = int((fast.flagged(against)["flag"] != exact.flagged(against)["flag"]).sum())
    opening = "The two engines agree" if max(risk, growth) <= AGREEING_FITTED else "The engines differ"
    return (
        f"{opening}: relative risks are within {risk:.2f} of a standard deviation, and growth within {growth:.2f}. "
        f"The class differs in {plural(differing, 'area')}, as it will near the {CERTAINTY:.0%} line."
    )


def class_layer(spots: Spots, areas: pd.DataFrame) -> Layer:
    labels = [*COLORS, *(["Not rated"] if (areas["flag"] == "").any() else [])]
    captions = [
        f"{row.flag}: {times(row.relative_risk)}. {trend}" if row.flag else "Not rated"
        for row, trend in zip(areas.itertuples(), _trend_captions(spots, areas), strict=True)
    ]
    classes = pd.Index(labels).get_indexer(areas["flag"].replace("", "Not rated"))
    return Layer("Level and trend", [*COLORS.values(), NO_VALUE][: len(labels)], labels, classes, captions)


def spot_overlays(areas: pd.DataFrame) -> dict[str, pd.Series]:
    return {flag: areas["flag"] == flag for flag in (HOT, COLD)}


def risk_map(spots: Spots, areas: pd.DataFrame, label: str | None) -> tuple[Layer, dict[str, pd.Series]]:
    """The relative risk over all periods, or in the one with this label."""
    if label is not None:
        return risk_layer(spots.risk_in(spots.periods.labels.index(label)), sentences.benchmark(spots)), {}
    high, low = (areas["flag"].isin(classes) for classes in ((HOT, HIGH, COOLING), (COLD, LOW, WARMING)))
    marks = {"Clearly high": high, "Clearly low": low}
    return risk_layer(areas["relative_risk"], sentences.benchmark(spots)), marks


def growth_map(spots: Spots, areas: pd.DataFrame, against: str) -> tuple[Layer, dict[str, pd.Series]]:
    """The scale is fixed, so a city without local trends looks flat."""
    breaks = [0.9, 0.95, 0.98, 1.02, 1.05, 1.1]
    captions = _trend_captions(spots, areas)
    title = f"Growth a {spots.step}" + (", against the city" if against == CITY else "")
    marks = dict(zip(("Clearly rising", "Clearly falling"), sides(areas["chance_rising"]), strict=True))
    return classed(title, areas["growth"], breaks, CONTRASTS, ranges(breaks, percent_change), captions), marks


def group_rates(spots: Spots, areas: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A column each for hot spots, the city and cold spots, and their unit."""
    groups = {"Hot spots": areas["flag"] == HOT, "The city": areas["id"].notna(), "Cold spots": areas["flag"] == COLD}
    rates = {name: spots.rates(members.to_numpy()) for name, members in groups.items() if members.any()}
    scale, unit = {"": (1, "area"), "land area": (1, "km²")}.get(
        spots.exposure_noun, (1000, f"1,000 {spots.exposure_noun}")
    )
    return scale * pd.DataFrame(rates, spots.periods.labels), f"Incidents a {spots.periods.by} per {unit}"


def _trend_captions(spots: Spots, areas: pd.DataFrame) -> list[str]:
    trends = areas[["growth", "growth_lower", "growth_upper"]].fillna(1).to_numpy()
    return [f"Growth a {spots.step}: {_trend(*row).lower()}" for row in trends]


def _trend(ratio: float, lower: float, upper: float) -> str:
    return _UNCLEAR if lower <= 1 <= upper else f"{percent_change(ratio)} ({_range(lower, upper)})"


def _trend_tile(title: str, ratio: float, lower: float, upper: float) -> Tile:
    if lower <= 1 <= upper:
        return title, _UNCLEAR, "could be up or down"
    return title, percent_change(ratio), _range(lower, upper)


def _range(lower: float, upper: float) -> str:
    return f"{percent_change(lower)} to {percent_change(upper)}"


def _growth_title(spots: Spots, against: str) -> str:
    return f"Growth a {spots.step}" + (" vs. city" if against == CITY else "")
