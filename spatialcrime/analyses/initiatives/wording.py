"""An initiative's evaluation in sentences. What the data cannot tell is never worded as a failure."""

import numpy as np

from spatialcrime.analyses.initiatives.effect import FELL, ROSE, UNCLEAR, Effect
from spatialcrime.analyses.initiatives.evaluation import SHORTEST_RUN, Evaluation, Results
from spatialcrime.city.initiatives import Initiative
from spatialcrime.text import amount, percent, plural, signed
from spatialcrime.views.sentences import crime_words

ABOUT = (
    "Places are usually chosen after a bad spell, and then fall back by themselves. So the expected count is not the "
    "count before. It comes from the places’ long record, and from how places with such a record went on, here and at "
    "earlier dates. Anything else that happened only in these places is mixed up with the initiative."
)


def places_of(found: Evaluation) -> str:
    count, noun = len(found.treated), "area" if found.is_by_area else "place"
    return f"the {noun}" if count == 1 else f"the {plural(count, noun)}"


def headline(found: Evaluation, initiative: Initiative) -> str:
    crime, where = crime_words(found.selection), places_of(found)
    if found.results is None:
        return f"{initiative.name}. {crime} in {where}: {plan(found)}"
    effect = found.results.inside
    change = _whole(effect.prevented.median)
    counts = f"{effect.observed:,} against {amount(effect.expected)} expected"
    finding = {
        FELL: f"{crime} fell in {where}: about {change} prevented ({_range(effect)}).",
        ROSE: f"{crime} rose in {where}: about {change} more than expected ({_range(effect)}).",
        UNCLEAR: f"{crime} in {where}: the data cannot tell. There were {counts}, which is {_range(effect)}.",
    }
    return f"{initiative.name}. {finding[effect.verdict]}"


def _whole(count: float) -> str:
    return f"{abs(count):,.0f}"


def _range(effect: Effect) -> str:
    lower, upper = _whole(effect.prevented.lower), _whole(effect.prevented.upper)
    if effect.verdict == UNCLEAR:
        return f"anywhere from {upper} prevented to {lower} added"
    return f"likely {lower} to {upper}" if effect.verdict == FELL else f"likely {upper} to {lower}"


def plan(found: Evaluation) -> str:
    """What could be detected, as the end of a sentence."""
    if found.plans.empty:
        return "the record has too little to say what drop could be detected."
    if (able := found.plans.dropna()).empty:
        return f"even {found.plans['months'].max()} months would have too few incidents to show a drop."
    shown = able.iloc[[0, -1]].drop_duplicates()
    ways = [f"{drop:.0%} in {months:.0f} months" for months, drop in shown[["months", "drop"]].to_numpy()]
    return f"a drop of {', or of '.join(ways)}{',' if len(ways) > 1 else ''} could be detected."


def about_plan(found: Evaluation) -> list[str]:
    advice = "A drop that large would be called a fall four times in five."
    if found.plans.dropna().empty:
        advice = "More places, or a commoner crime, would give the evaluation more to go on."
    return [advice, f"It can be judged once {SHORTEST_RUN} of its days are on record."]


def ring_sentence(ring: Effect) -> str:
    counts = f"The ring around had {ring.observed:,} against {amount(ring.expected)} expected"
    return {
        FELL: f"{counts}: it fell too, by about {_whole(ring.prevented.median)} ({_range(ring)}).",
        ROSE: f"{counts}: about {_whole(ring.prevented.median)} more ({_range(ring)}), so crime may have moved there.",
        UNCLEAR: f"{counts}, which is {_range(ring)}: no clear sign that crime moved there.",
    }[ring.verdict]


def findings(results: Results) -> list[str]:
    lines = [ring_sentence(results.ring)] if results.ring else []
    if results.inside.verdict == UNCLEAR:
        drop = "even a drop to nothing" if np.isnan(results.detectable) else f"a drop of under {results.detectable:.0%}"
        lines.append(f"With this many incidents, {drop} could well be missed.")
    before, after = results.displacement.counts["The places"]
    if before:
        others = results.displacement.counts["Comparison places"]
        lines.append(
            f"From the {results.displacement.days:,} days before the start to as many after, the places went from "
            f"{before:,} to {after:,}, and the comparison places from {others[0]:,} to {others[1]:,}."
        )
    return lines


def checks(results: Results) -> list[str]:
    """How far the comparison can be trusted."""
    lines, before = [], results.series[~results.series["is_after"]]
    if (totals := before[["observed", "comparison"]].sum()).all():
        share, both = totals["observed"] / totals.sum(), before["observed"] + before["comparison"]
        close = ((before["observed"] - share * both).abs() <= 2 * np.sqrt(both * share * (1 - share))).sum()
        lines.append(
            f"Before the start, the comparison places kept within chance of the places in {close} of "
            f"{plural(len(before), 'four-week spell')}."
        )
    if replays := results.replays:
        called, ratio = sum(own.verdict != UNCLEAR for own in replays), np.mean([own.ratio.median for own in replays])
        widened = f" The range is {percent(results.widening - 1)} wider for it." if results.widening >= 1.05 else ""
        lines.append(
            f"Places picked the same way at {plural(len(replays), 'earlier date')} had {ratio:.2f} times what was "
            f"expected, and {called or 'none'} would have been called a change.{widened}"
        )
    else:
        lines.append("The record is too short to try the same choice of places at earlier dates.")
    found = results.displacement
    lines.append(
        f"The weighted displacement difference is {signed(found.difference)}, give or take "
        f"{2 * found.standard_error:,.0f}. It does not allow for how the places were chosen, or for drift."
    )
    return lines
