"""The one place where results become fit to show. Counts of 1 to 4 of a sensitive crime stop here."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses.corroboration import CrudeRisks
from spatialcrime.analyses.crimes import Counts, cautions
from spatialcrime.analyses.exposure import Exposure, measures_in
from spatialcrime.analyses.goodness import in_sample, saturated_dic
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import Study, fit_study
from spatialcrime.cities.city import COUNTED, WITHDRAWN, City
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.inference.criteria import held_out_criteria
from spatialcrime.inference.fit import Fit, Risks
from spatialcrime.inference.marginals import risks_given_range
from spatialcrime.models.model import INTERCEPT
from spatialcrime.neighbors.rules import Neighbors, build_graph
from spatialcrime.present.result import NO_COUNT, NO_EXPOSURE, NO_FACTOR, RATED, THIN, Result

POOLED = "Small sensitive types, pooled"


def publish(study: Study, fit: Fit) -> Result:
    model, city, counts = study.data, study.city, study.counts.per_area
    masked = np.isin(counts, HIDDEN) & study.counts.sensitive
    risks, criteria, shown_counts, local = fit.risks, fit.criteria, model.y, fit.local
    if masked[model.observed].any():
        risks, criteria, shown_counts = _mask_fit(study, fit, np.flatnonzero(masked[model.observed]))
        # With the local intercepts, local slopes would add up to the hidden areas' own fitted values.
        local = local and replace(local, mean=local.mean.drop(columns=INTERCEPT), sd=local.sd.drop(columns=INTERCEPT))
    # Expected and fitted counts add up to the total, so they follow the published one.
    total = round(shown_counts.sum(), 6)
    expected = model.expected[model.observed] * total / model.y.sum()
    criteria = criteria | in_sample(shown_counts, risks.mean * expected)
    if "dic" in criteria:
        criteria["saturated_dic"] = saturated_dic(criteria["dic"], shown_counts, fit.size)

    exposure = study.exposure
    status = statuses(counts, exposure.values > 0, np.isfinite(model.counts), exposure.values < exposure.least)
    lower, upper = risks.interval()
    estimates = pd.DataFrame({"risk": risks.mean, "risk_lower": lower, "risk_upper": upper}, model.observed)
    estimates[["fitted", "fitted_lower", "fitted_upper"]] = estimates.to_numpy() * expected[:, None]
    areas = pd.DataFrame(city.areas[["id", "label", "district"]]).assign(
        status=status,
        masked=masked,
        observed=np.where(masked, np.nan, counts),
        exposure=exposure.values,
    )
    areas = areas.join(estimates.assign(expected=expected))
    areas["residual"] = (areas["observed"] - areas["fitted"]) / np.sqrt(
        areas["fitted"] + areas["fitted"] ** 2 / fit.size
    )
    areas.loc[status != RATED, ["risk", "risk_lower", "risk_upper", "residual"]] = np.nan
    areas["filled_in"] = study.covariates.missing.any(axis=1) & areas["fitted"].notna()

    unmodeled = np.isnan(model.counts)
    total += np.nansum(counts[unmodeled & ~masked]) + _blurred_sum(counts[unmodeled & masked])
    shown = pd.Series(shown_counts, model.observed)
    crude = CrudeRisks.of(
        shown.reindex(areas.index).to_numpy(), areas["expected"].to_numpy(), build_graph(city, Neighbors())
    )
    return Result(
        **scope_of(city, study.question, study.counts, study.exposure),
        graph=study.graph,
        areas=areas,
        risks=risks,
        counts=shown,
        crude=crude,
        total=int(total),
        measures={name: city.measures[name] for name in study.covariates.steps},
        covariates=study.covariates,
        engine=fit.engine,
        coefficients=fit.coefficients,
        hyperparameters=fit.hyperparameters,
        criteria=criteria,
        diagnostics=fit.diagnostics,
        local=local,
        effects=fit.effects,
        notes=fit.notes,
    )


def statuses(counts: np.ndarray, exposed: np.ndarray, modeled: np.ndarray, thin: np.ndarray) -> np.ndarray:
    return np.select([np.isnan(counts), ~exposed, ~modeled, thin], [NO_COUNT, NO_EXPOSURE, NO_FACTOR, THIN], RATED)


def scope_of(city: City, question: Question, counts: Counts, exposure: Exposure) -> dict[str, Any]:
    """The fields of a Scope, but for its areas, total and measures."""
    return {
        "simulated": city.simulated,
        "question": question,
        "spans": counts.spans,
        "period_shortened": counts.shortened,
        "cautions": cautions(city, question.crimes),
        "exposure_noun": exposure.noun,
        "measure_notes": _measure_notes(city, question),
        "unplaced": shown_unplaced(counts),
    }


def _measure_notes(city: City, question: Question) -> tuple[str, ...]:
    names = dict.fromkeys([*measures_in(city, str(question.exposure)), *(question.covariates or ())])
    return tuple(note for name in names if (note := city.measures[name].note))


def shown_unplaced(counts: Counts) -> int:
    return 0 if counts.sensitive and counts.unplaced in HIDDEN else counts.unplaced


def blurred(counts: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """With every hidden count at one average, which does not give their sum away."""
    shown = counts.astype(float)
    shown[hidden] = _blurred_sum(counts[hidden]) / max(len(counts[hidden]), 1)
    return shown


@dataclass(frozen=True)
class Tally:
    """Offenses counted and left out. None is a figure that has to stay hidden."""

    by_type: dict[str, dict[str, int | None]]
    totals: dict[str, int | None]
    """Per outcome, and "read"."""
    pooled: list[str]


def publish_tally(city: City) -> Tally:
    """Small sensitive counts are pooled with other types until the pool's own figures give none of them away."""
    tally = {name: Counter(outcomes) for name, outcomes in city.tally.items()}
    # A type whose locations are withheld has its whole count under a reason for leaving out.
    size = {name: row[COUNTED] or row.total() - row[WITHDRAWN] for name, row in tally.items()}
    pooled = [name for name in tally if city.crime_types[name].sensitive and size[name] in HIDDEN]
    spare = sorted(
        (name for name in tally if tally[name][COUNTED] >= HIDDEN.stop),
        key=lambda name: (not city.crime_types[name].sensitive, tally[name][COUNTED]),
    )
    small = np.array([size[name] for name in pooled])
    exposed = bool(pooled) and not max(len(small), HIDDEN.stop - 1) < small.sum() < len(small) * HIDDEN[-1]
    if exposed and spare:
        pooled, exposed = [*pooled, spare[0]], False

    rows = {name: outcomes for name, outcomes in tally.items() if name not in pooled}
    totals: Counter[str] = Counter({COUNTED: 0})
    for name, outcomes in tally.items():
        totals.update(outcomes)
        if name in pooled:
            rows.setdefault(POOLED, Counter()).update(outcomes)
    result = Tally({name: dict(row) for name, row in rows.items()}, {"read": totals.total(), **totals}, sorted(pooled))
    if exposed:
        for outcome in result.by_type[POOLED]:
            result.by_type[POOLED][outcome] = result.totals[outcome] = None
        result.totals["read"] = None
    return result


def _mask_fit(study: Study, fit: Fit, hidden: np.ndarray) -> tuple[Risks, dict[str, float], np.ndarray]:
    """The risks, criteria and counts to publish when these observed rows have hidden counts."""
    model, criteria = study.data, {name: float(round(value)) for name, value in fit.criteria.items()}
    shown = blurred(model.y, hidden)
    if fit.held_out is None:
        # A linear model's fitted value is plain arithmetic on its neighbors' counts.
        counts, expected = model.counts.copy(), model.expected * shown.sum() / model.y.sum()
        counts[model.observed] = shown
        return fit_study(replace(study, data=replace(model, counts=counts, expected=expected))).risks, criteria, shown

    # A fitted value tracks its own count, so these rest on "1 to 4" instead.
    risks = with_rows(fit.risks, hidden, risks_given_range(model, fit.held_out, fit.size, hidden, HIDDEN))
    # What that does to the sum of fitted values depends on the hidden counts, and so is undone.
    scale = (fit.risks.mean @ np.exp(model.offset)) / (risks.mean @ np.exp(model.offset))
    risks = Risks(risks.mean * scale, risks.sd * scale, risks.log_quantiles + np.log(scale))
    criteria["loo_mae"] = held_out_criteria(shown, model.offset, fit.held_out, fit.size)["loo_mae"]
    return risks, criteria, shown


def _blurred_sum(hidden: np.ndarray) -> float:
    """The middle of a band of sums in which every one of the counts could be anything from 1 to 4."""
    spread = HIDDEN[-1] - HIDDEN[0]
    lowest, room, width = HIDDEN[0] * len(hidden), spread * len(hidden), spread + 2
    band = min((hidden.sum() - lowest) // width, max(room - spread, 0) // width)
    return lowest + min(band * width + width // 2, room // 2 + band * width)


def with_rows(risks: Risks, rows: np.ndarray, others: Risks) -> Risks:
    merged = {name: values.copy() for name, values in vars(risks).items()}
    for name, values in merged.items():
        values[rows] = getattr(others, name)
    return replace(risks, **merged)
