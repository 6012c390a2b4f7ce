"""Whether commuting ties help, in words that a commander can read."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.commuting.verdict import PLACEBOS, VERDICT_TIES, Verdict, VerdictPlan
from spatialcrime.city.commuting import SEGMENTS
from spatialcrime.engine.diagnostics import CLEAR_SCORE_GAIN, score_gain
from spatialcrime.engine.models.fields import TIE_WEIGHT
from spatialcrime.results.result import Result
from spatialcrime.runner import Runner, answered
from spatialcrime.text import signed
from spatialcrime.views import sentences
from spatialcrime.views.tiles import Tile

HELPS, NO_EVIDENCE = "helps", "no evidence"


def headline(result: Result, verdict: Verdict) -> str:
    if verdict.helps and not verdict.placebos_inform:
        finding = f"commuting ties help to predict it, but commuting may not be why. {_placebo_doubt(verdict)}"
    elif verdict.helps:
        finding = "commuting ties help. Areas that share commuters have similar crime, even when they do not touch."
    elif verdict.awaits_placebos:
        finding = "commuting ties may help, but the check against placebo ties has not finished."
    elif verdict.gains_clearly:
        finding = "no evidence that commuting ties help. Made-up ties of the same lengths do as well."
    else:
        finding = "no evidence that commuting ties help. Shared borders are enough."
    return f"{sentences.crime_name(result)}: {finding}"


def advice(verdict: Verdict) -> str:
    if verdict.helps:
        use = "Commuting ties help. Use them as neighbors for this crime, and let the model learn their weight."
        return use if verdict.placebos_inform else f"{use} {_placebo_doubt(verdict)}"
    if verdict.awaits_placebos:
        return "There is no verdict until the placebo ties have been fitted."
    return "No evidence that commuting ties help. Keep shared borders as the neighbors for this crime."


def summary(verdict: Verdict) -> str:
    if verdict.weight is None:
        return reasons(verdict)[0]
    reading = sentences.score_verdict(verdict.learned) if verdict.learned.is_clear else "predicts about as well"
    return (
        "The verdict rests on a separate test, in which the model decides how much a tie counts: "
        f"{_weight(verdict.weight[0])} of a shared border. Against borders alone, it then {reading}."
    )


def figures(verdict: Verdict) -> list[Tile]:
    median, lower, upper = verdict.weight or (0.0, 0.0, 0.0)
    return [
        (
            "Score gain, with a learned weight",
            sentences.score(verdict.learned),
            sentences.score_verdict(verdict.learned),
        ),
        ("That weight, against a border’s", _weight(median), f"likely {_weight(lower)} to {_weight(upper)}"),
        (
            "Score gain, with the study’s full weight",
            sentences.score(verdict.equal),
            sentences.score_verdict(verdict.equal),
        ),
    ]


def reasons(verdict: Verdict) -> list[str]:
    cutoff = VERDICT_TIES.cutoff
    if verdict.weight is None:
        return [f"No two separate areas exchange more than {cutoff} commuters, so there is no tie to test."]
    needed = max(CLEAR_SCORE_GAIN, 2 * verdict.learned.standard_error)
    return [
        f"The test is fixed in advance: the Leroux model, ties of more than {cutoff} commuters, and a weight for them "
        "that the model learns. The best of many cutoffs would look better than it is.",
        f"Those ties change the predictive score by {signed(verdict.learned.gain)}. To count, they must gain more "
        f"than {needed:,.0f}: the larger of {CLEAR_SCORE_GAIN:.0f} and two standard errors.",
        _placebo_sentence(verdict),
    ]


def placebo_table(verdict: Verdict) -> pd.DataFrame:
    gains = {"Real ties": verdict.learned.gain} | {
        f"Placebo {number + 1}": gain for number, gain in enumerate(verdict.placebo_gains or ())
    }
    return pd.DataFrame({"Ties": list(gains), "Gain over border": list(gains.values())}).round(1)


def segment_table(run: Runner, plan: VerdictPlan) -> pd.DataFrame:
    border, rows = run.fit(plan.border), []
    labels = {plan.learned: "Everyone"} | {question: SEGMENTS[key].label for key, question in plan.by_segment.items()}
    for question, answer in answered(run.fits(labels)).items():
        gain, ties = score_gain(answer.fit, border.fit), answer.result.graph.learned
        weight = _weight(answer.result.hyperparameters["median"][TIE_WEIGHT.name]) if ties else None
        count = len(ties.pairs) if ties else 0
        rows.append((labels[question], count, weight, sentences.score(gain), sentences.score_verdict(gain)))
    return pd.DataFrame(rows, columns=["Commuters", "Ties", "Learned weight", "Gain over border", "Reading"])


def as_dict(result: Result, verdict: Verdict) -> dict[str, Any]:
    return {
        "verdict": HELPS if verdict.helps else NO_EVIDENCE,
        "sentence": headline(result, verdict),
        "cutoff": VERDICT_TIES.cutoff,
        "learned": dict(zip(("gain", "se"), verdict.learned.rounded(), strict=True)),
        "equal": dict(zip(("gain", "se"), verdict.equal.rounded(), strict=True)),
        "weight": verdict.weight and dict(zip(("median", "lower", "upper"), verdict.weight, strict=True)),
        "placebo": {
            "retained": verdict.retained,
            "informative": verdict.placebos_inform,
            "gains": verdict.placebo_gains and [round(gain, 1) for gain in verdict.placebo_gains],
        },
    }


def _placebo_doubt(verdict: Verdict) -> str:
    kept = f"keep {verdict.retained:.0%} of the real ones"
    if verdict.placebos_as_good:
        return f"{verdict.placebos_as_good} of {PLACEBOS} sets of made-up ties do as well, though they {kept}."
    return f"Made-up ties cannot check that, since they {kept}."


def _placebo_sentence(verdict: Verdict) -> str:
    as_good = verdict.placebos_as_good or "None"
    tally = f"{as_good} of {PLACEBOS} sets of placebo ties, rewired at random, did as well as the real ones."
    if not verdict.placebos_inform:
        weak = (
            f"Placebo ties cannot decide it here. Rewired with each area’s number of ties and their lengths kept, "
            f"{verdict.retained:.0%} of them are still the real ones."
        )
        return weak if verdict.placebo_gains is None else f"{weak} {tally}"
    if verdict.placebo_gains is not None:
        return tally
    if verdict.awaits_placebos:
        return f"The real ties must also beat {PLACEBOS} sets of placebo ties, rewired at random."
    return "Placebo ties can only undermine a finding that ties help, so they are not needed."


def _weight(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"
