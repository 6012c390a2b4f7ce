"""The covariates: their spread, their overlap, and whether their effects differ across the city."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from spatialcrime.analyses.factors.local_models import really_varies
from spatialcrime.engine.models.model import INTERCEPT
from spatialcrime.question.covariates import HIGH_CORRELATION, HIGH_VIF, variance_inflation
from spatialcrime.results.result import Result
from spatialcrime.text import joined
from spatialcrime.views import estimates, sentences

type ByBound = Mapping[float, Result]
"""The varying-coefficients model under each bound on how much an effect may vary, as far as fitted."""
NO_OVERLAP = (
    f"The factors are distinct enough: no correlation is above {HIGH_CORRELATION}, and no VIF above {HIGH_VIF:g}."
)
ABOUT_BOUNDS = (
    "The varying-coefficients model, fitted three times. The prior gives an effect’s spread across the city a 1% "
    "chance of exceeding the bound, on the log scale."
)
_SUMMARY = {
    "count": "Areas",
    "mean": "Mean",
    "std": "Standard deviation",
    "min": "Lowest",
    "25%": "25%",
    "50%": "Median",
    "75%": "75%",
    "max": "Highest",
}


def headline(result: Result, factors: pd.DataFrame, svc: Result | None, by_bound: ByBound) -> str:
    """`factors` is from `estimates.chosen_factors`."""
    crime, clear = sentences.crime_name(result), factors[(factors["95% low"] > 1) | (factors["95% high"] < 1)]
    if clear.empty:
        text = f"{crime}: none of the chosen factors has a clear link with it across the city."
        if any(estimates.overlap_caveats(result, name) for name in result.measures):
            text += " Some of them overlap too much to be told apart."
    else:
        strongest = clear.loc[np.log(clear["Rate ratio"]).abs().idxmax()]
        side = "higher" if strongest["Rate ratio"] > 1 else "lower"
        text = f"{crime}: the strongest factor is “{strongest['Factor']}”. Where it is higher, crime is {side}."
        text = " ".join([text, *estimates.overlap_caveats(result, strongest.name)])
    if svc is None:
        return text
    unsettled = _depends_on_prior(svc, by_bound)["varies"]
    varying = [name for name in svc.measures if really_varies(svc.hyperparameters, name) and not unsettled[name]]
    if varying:
        text += f" The link with {_quoted(svc, varying)} differs across the city."
    if names := _quoted(svc, unsettled.index[unsettled]):
        return f"{text} Whether the link with {names} differs across the city depends on the prior."
    return text if varying else f"{text} No factor’s link clearly differs across the city."


def _quoted(result: Result, names: Iterable[str]) -> str:
    return joined([f"“{result.measures[name].label}”" for name in names])


def _conclusions(svc: Result) -> pd.DataFrame:
    """A row per factor: the sign of its city-wide link, if that is clear, and whether it varies."""
    limits = svc.coefficients.loc[list(svc.measures)]
    varies = [really_varies(svc.hyperparameters, name) for name in svc.measures]
    return pd.DataFrame({"link": np.sign(limits["lower"]) + np.sign(limits["upper"]), "varies": varies})


def _depends_on_prior(svc: Result, by_bound: ByBound) -> pd.DataFrame:
    """Which of its `_conclusions` another prior changes."""
    conclusions = pd.concat(map(_conclusions, [svc, *by_bound.values()]))
    return conclusions.groupby(level=0, sort=False).nunique() > 1


def variation_findings(svc: Result) -> dict[str, str]:
    assert svc.local
    findings = {}
    for name, measure in svc.measures.items():
        if really_varies(svc.hyperparameters, name):
            low, high = np.exp(svc.local.mean[name].quantile([0.05, 0.95]))
            findings[name] = (
                f"{measure.label}: its link with crime does differ across the city. Nine in ten local rate ratios lie "
                f"between {low:.2f} and {high:.2f}."
            )
        else:
            findings[name] = (
                f"{measure.label}: its link with crime does not really vary across the city, as far as these data can "
                "tell. Use the city-wide figure, and read nothing into the local differences."
            )
    return findings


def worth_mapping(svc: Result | None) -> str:
    """The strongest of the factors that really vary, or else of all."""
    if svc is None:
        return ""
    return max(svc.measures, key=lambda n: (really_varies(svc.hyperparameters, n), abs(svc.coefficients["mean"][n])))


def local_finding(local: Result, svc: Result | None, name: str, by_bound: ByBound) -> str:
    """Local regressions differ from place to place by chance alone, so svc decides for both."""
    if svc is None:
        return "Local regressions always differ by chance. Only the varying-coefficients model can say what is real."
    finding = variation_findings(svc)[name]
    if _depends_on_prior(svc, by_bound)["varies"][name]:
        finding = (
            f"{svc.measures[name].label}: whether its link with crime differs across the city depends on the prior, "
            "so treat the local differences as unsettled."
        )
    return finding if local is svc else f"{finding} (That is by the varying-coefficients model.)"


def meanings(factors: pd.DataFrame, svc: Result | None, by_bound: ByBound) -> list[str]:
    """Each factor's sentence, with a word on any whose city-wide link the prior decides."""
    unsettled = {} if svc is None else _depends_on_prior(svc, by_bound)["link"]
    caveat = " In the varying-coefficients model, whether it is clear depends on the prior."
    return [text + caveat if unsettled.get(name) else text for name, text in factors["Meaning"].items()]


def local_summary(result: Result) -> pd.DataFrame:
    """The spread of the local coefficients, on the log scale, and of their t-values."""
    assert result.local
    labels = {INTERCEPT: "Intercept"} | {name: measure.label for name, measure in result.measures.items()}
    rows = []
    for name in filter(result.local.mean.columns.__contains__, labels):
        mean, scores = result.local.mean[name], result.local.mean[name] / result.local.sd[name]
        clear = f"{(scores.abs() > result.local.critical_t).mean():.0%}"
        rows.append({"Factor": labels[name], "Figure": "Coefficient", **_summary(mean), "Clear in": None})
        rows.append({"Factor": labels[name], "Figure": "t-value", **_summary(scores), "Clear in": clear})
    return pd.DataFrame(rows)


def local_areas(result: Result) -> pd.DataFrame:
    assert result.local
    table = result.areas[["label", "id"]].set_axis(["Area", "ID"], axis=1)
    for name, measure in result.measures.items():
        table[f"Rate ratio: {measure.label}"] = np.exp(result.local.mean[name])
        table[f"t: {measure.label}"] = result.local.mean[name] / result.local.sd[name]
    return table


def descriptives(values: pd.DataFrame, result: Result) -> pd.DataFrame:
    """Descriptive statistics over the modeled areas, before any gap is filled."""
    modeled, crime = result.counts.index, _summary(result.counts)
    basis = ", estimated from ranges" if result.areas["masked"].any() else ""
    rows = [{"Measure": f"{sentences.crime_name(result)} incidents{basis}", **crime}]
    if result.exposure_noun:
        rows.append({"Measure": f"Exposure: {result.exposure_noun}", **_summary(result.areas["exposure"][modeled])})
    for name, measure in result.measures.items():
        unit = f" ({measure.unit})" if measure.unit and measure.unit not in measure.label else ""
        rows.append({"Measure": measure.label + unit, **_summary(values[name][modeled])})
    return pd.DataFrame(rows, columns=["Measure", *_SUMMARY.values()])


def overlap(result: Result) -> tuple[pd.DataFrame, pd.Series]:
    """Correlations and variance inflation factors, by label."""
    labels = [measure.label for measure in result.measures.values()]
    correlation = result.factor_correlations.set_axis(labels).set_axis(labels, axis=1)
    return correlation, variance_inflation(correlation)


def overlap_table(correlation: pd.DataFrame, inflation: pd.Series) -> pd.DataFrame:
    numbers = range(1, len(inflation) + 1)
    factors = [f"{number}. {label}" for number, label in zip(numbers, inflation.index, strict=True)]
    columns = {f"With {number}": correlation.iloc[:, number - 1].to_numpy() for number in numbers}
    return pd.DataFrame({"Factor": factors, "VIF": inflation.to_numpy(), **columns})


def overlap_warnings(correlation: pd.DataFrame, inflation: pd.Series) -> list[str]:
    found = [
        f"{correlation.index[a]} and {correlation.index[b]} are closely related (correlation "
        f"{correlation.iloc[a, b]:.2f}), so their effects are hard to tell apart. Consider removing one."
        for a, b in combinations(range(len(correlation)), 2)
        if abs(correlation.iloc[a, b]) > HIGH_CORRELATION
    ]
    return found + [
        f"{label} is mostly explained by the other factors (VIF {value:.1f}), which widens its interval."
        for label, value in inflation[inflation > HIGH_VIF].items()
    ]


def sensitivity(by_bound: ByBound) -> tuple[pd.DataFrame, str]:
    """The svc model under several bounds on how much an effect may vary, and what changes."""
    columns = {}
    for bound, result in by_bound.items():
        factors = estimates.chosen_factors(result)
        cells = estimates.with_interval(factors) + _conclusions(result)["varies"].map({True: ", varies", False: ""})
        columns[f"Bound {bound:g}"] = [*cells, f"{result.criteria['elpd']:,.0f}", f"{result.criteria['dic']:,.0f}"]
    table = pd.DataFrame({"Rate ratio": [*factors["Factor"], "Predictive score", "DIC"], **columns})
    unsteady = _depends_on_prior(next(iter(by_bound.values())), by_bound).any(axis=1)
    if unsteady.any():
        names = joined(list(factors["Factor"][unsteady]))
        return table, f"The conclusion about {names} depends on the prior, so treat it as unsettled."
    return table, "The conclusions are the same under each of these priors."


def _summary(values: pd.Series) -> dict[str, float]:
    return values.describe().rename(_SUMMARY).to_dict() | {"Areas": int(values.count())}
