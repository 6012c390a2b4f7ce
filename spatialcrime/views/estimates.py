"""A model's coefficients, hyperparameters and criteria, as tables."""

import numpy as np
import pandas as pd

from spatialcrime.engine.models.catalog import MODELS, field_variance_name
from spatialcrime.engine.models.model import INTERCEPT
from spatialcrime.engine.models.priors import ROLES, parse_priors
from spatialcrime.engine.spillover import DIRECT, INDIRECT, TOTAL
from spatialcrime.memo import remembered
from spatialcrime.question.covariates import HIGH_CORRELATION, HIGH_VIF, variance_inflation
from spatialcrime.results.result import Result
from spatialcrime.text import DASH, joined
from spatialcrime.views import sentences

_HYPERPARAMETERS = {
    "tau2": "τ², variance of the spatial effects",
    "sigma2": "σ², variance of the independent effects",
    "tau2_growth": "τ², variance of the trends that neighbors share",
    "sigma2_growth": "σ², variance of the areas’ own trends",
    "sigma2_year": "σ², variance of an area’s good and bad years",
    "tau": "τ, precision of the spatial patterns",
    "rho": "ρ, how much neighbors resemble each other",
    "tie_weight": "Weight of a commuting tie, where a border is 1",
    "size": "Negative binomial size",
    "bandwidth": "Bandwidth",
    "dispersion": "Dispersion, where Poisson is 1",
    field_variance_name(INTERCEPT): "τ², variance of the local intercept",
}
_CRITERIA = {
    "elpd": "Leave-one-out log score (higher is better)",
    "loo_mae": "Leave-one-out mean absolute error",
    "dic": "DIC",
    "saturated_dic": "Saturated DIC",
    "p_d": "Effective number of parameters",
    "waic": "WAIC",
    "aicc": "AICc, from the Poisson deviance",
    "log_likelihood": "Log likelihood of the log rates",
    "aic": "AIC of the log rates",
    "mad": "MAD, mean absolute deviation",
    "mse": "MSE, mean squared error",
    "r2": "R², on Pearson residuals",
}
_EFFECTS = {DIRECT: "In the area itself", INDIRECT: "Spillover from other areas", TOTAL: "Total"}
WITH_INTERVAL = "Rate ratio (95% interval)"
RATIO_COLUMNS = ["Rate ratio", "95% low", "95% high"]


@remembered
def rate_ratios(result: Result) -> pd.DataFrame:
    """A row per coefficient but the intercept, indexed by its name. Under a spatial lag, its direct effect."""
    rows = {}
    for name, coefficient in result.coefficients.iloc[1:].iterrows():
        limits = coefficient[["mean", "lower", "upper"]] if result.effects is None else result.effects.loc[name, DIRECT]
        ratio, lower, upper = np.exp(limits)
        if lacking := result.covariates.was_missing.get(name):
            factor = f"No data: {joined([result.measures[other].label for other in lacking])}"
            step, where = "missing, against known", "it is missing"
        else:
            measure = result.measures[name]
            factor, step = measure.label, sentences.step(measure, result.covariates.steps[name])
            where = f"{'there are' if measure.skewed else 'this is'} {step}"
        meaning = " ".join([sentences.association(factor, where, ratio, lower, upper), *overlap_caveats(result, name)])
        rows[name] = (factor, step, ratio, lower, upper, meaning)
    table = pd.DataFrame(list(rows.values()), list(rows), ["Factor", "Step", *RATIO_COLUMNS, "Meaning"])
    return table.join(result.coefficients[["mean", "sd"]].set_axis(["Log coefficient", "Standard deviation"], axis=1))


def overlap_caveats(result: Result, name: str) -> list[str]:
    """A sentence, if this factor's link with crime cannot be told from another's."""
    if name not in result.measures or len(result.measures) < 2:
        return []
    correlation = result.factor_correlations
    others, inflation = correlation[name].drop(name), variance_inflation(correlation)[name]
    if abs(closest := others[other := others.abs().idxmax()]) > HIGH_CORRELATION:
        figure = f"{closest:.2f}".replace("-", "−")
        return [f"It is hard to tell from “{result.measures[other].label}” (correlation {figure})."]
    return [f"It is hard to tell from the other factors (VIF {inflation:.1f})."] if inflation > HIGH_VIF else []


def chosen_factors(result: Result) -> pd.DataFrame:
    """`rate_ratios` without the was-missing terms, which belong in the table and not in the summary."""
    return rate_ratios(result).loc[list(result.measures)]


def with_interval(ratios: pd.DataFrame) -> pd.Series:
    rows = ratios[RATIO_COLUMNS].to_numpy()
    return pd.Series([f"{ratio:.2f}  ({lower:.2f} to {upper:.2f})" for ratio, lower, upper in rows], ratios.index)


def side_by_side(versions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Several `rate_ratios` tables as a column each, in the rows of the first."""
    table = next(iter(versions.values()))[["Factor", "Step"]]
    return table.assign(**{title: with_interval(ratios) for title, ratios in versions.items()}).fillna(DASH)


def spillovers(result: Result) -> pd.DataFrame:
    """Rate ratios of each kind of effect. Empty unless the model has a spatial lag."""
    if result.effects is None or not result.measures:
        return pd.DataFrame()
    ratios = np.exp(result.effects).set_axis(RATIO_COLUMNS, axis=1)
    table = chosen_factors(result)[["Factor", "Step"]]
    return table.assign(**{title: with_interval(ratios.xs(kind, level=1)) for kind, title in _EFFECTS.items()})


def model_figures(result: Result) -> pd.DataFrame:
    labels = _HYPERPARAMETERS | {
        field_variance_name(name): f"τ², variance of the local slope of {measure.label}"
        for name, measure in result.measures.items()
    }
    criteria = [(label, result.criteria[name]) for name, label in _CRITERIA.items() if name in result.criteria]
    parameters = hyperparameter_table(result.hyperparameters, labels)
    return pd.concat([parameters, pd.DataFrame(criteria, columns=["Quantity", "Value"])], ignore_index=True)


def hyperparameter_table(hyperparameters: pd.DataFrame, labels: dict[str, str] = _HYPERPARAMETERS) -> pd.DataFrame:
    table = hyperparameters.rename(labels).set_axis(["Value", "95% low", "95% high"], axis=1)
    return table.reset_index(names="Quantity")


def priors_in_use(result: Result) -> list[str]:
    priors, question = parse_priors(result.question.priors), result.question
    roles = MODELS[question.model].prior_roles(question.family)
    return [f"Prior for {ROLES[role].label.lower()}: {priors[role].sentence()}." for role in roles]
