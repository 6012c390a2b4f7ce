"""Results as tables, and tables as CSV."""

import numpy as np
import pandas as pd

from spatialcrime.present import sentences
from spatialcrime.present.formats import DASH, joined
from spatialcrime.present.result import ABOVE, RATED, Result

# Not "1-4", which a spreadsheet would turn into a date.
HIDDEN_COUNT = "1 to 4"
_AREA_COLUMNS = {
    "rank": "Rank",
    "label": "Area",
    "flag": "Class",
    "risk": "Relative risk",
    "risk_lower": "Risk, low",
    "risk_upper": "Risk, high",
    "chance_above": "Chance well above",
    "observed": "Observed",
    "fitted": "Fitted",
    "fitted_lower": "Fitted, low",
    "fitted_upper": "Fitted, high",
    "expected": "Expected",
    "residual": "Residual",
    "exposure": "Exposure",
    "note": "Note",
    "district": "District",
    "id": "ID",
}
_HYPERPARAMETERS = {
    "tau2": "τ², variance of the spatial effects",
    "sigma2": "σ², variance of the independent effects",
    "rho": "ρ, how much neighbors resemble each other",
    "size": "Negative binomial size",
}
_CRITERIA = {
    "elpd": "Leave-one-out log score (higher is better)",
    "loo_mae": "Leave-one-out mean absolute error",
    "dic": "DIC",
    "p_d": "Effective number of parameters",
    "waic": "WAIC",
}


def observed_text(areas: pd.DataFrame) -> pd.Series:
    text = pd.Series([DASH if np.isnan(count) else f"{count:,.0f}" for count in areas["observed"]], areas.index)
    return text.mask(areas["masked"], HIDDEN_COUNT)


def ranked_areas(areas: pd.DataFrame) -> pd.DataFrame:
    """From `Result.flagged`: the areas well above first, each part by falling risk. The index stays the area's."""
    ranked = areas.assign(above=areas["flag"] == ABOVE).sort_values(["above", "risk", "observed"], ascending=False)
    rated = ranked["status"] == RATED
    ranked = ranked.assign(
        rank=rated.cumsum().where(rated).astype("Int64"),
        observed=observed_text(ranked) if ranked["masked"].any() else ranked["observed"].astype("Int64"),
        note=ranked["status"].where(~rated, np.where(ranked["filled_in"], "covariate filled in", "")),
    )
    return ranked[list(_AREA_COLUMNS)].rename(columns=_AREA_COLUMNS)


def changed_areas(areas: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    """The areas whose class differs from the baseline's."""
    table = pd.DataFrame({"Area": areas["label"], "Border only": baseline["flag"], "Now": areas["flag"]})
    return table[areas["flag"] != baseline["flag"]].replace({"Border only": {"": "Neither"}, "Now": {"": "Neither"}})


def rate_ratios(result: Result) -> pd.DataFrame:
    """A row per coefficient but the intercept, indexed by its name."""
    rows = {}
    for name, coefficient in result.coefficients.iloc[1:].iterrows():
        ratio, lower, upper = np.exp(coefficient[["mean", "lower", "upper"]])
        if lacking := result.covariates.was_missing.get(name):
            factor = f"No data: {joined([result.measures[other].label for other in lacking])}"
            step, where = "missing, against known", "it is missing"
        else:
            measure = result.measures[name]
            factor, step = measure.label, sentences.step(measure, result.covariates.steps[name])
            where = f"{'there are' if measure.skewed else 'this is'} {step}"
        rows[name] = (factor, step, ratio, lower, upper, sentences.association(factor, where, ratio, lower, upper))
    columns = ["Factor", "Step", "Rate ratio", "95% low", "95% high", "Meaning"]
    table = pd.DataFrame(list(rows.values()), list(rows), columns)
    return table.join(result.coefficients[["mean", "sd"]].set_axis(["Log coefficient", "Standard deviation"], axis=1))


def chosen_factors(result: Result, ratios: pd.DataFrame) -> pd.DataFrame:
    """Without the was-missing terms, which belong in the table and not in the summary."""
    return ratios.loc[list(result.measures)]


def with_interval(ratios: pd.DataFrame) -> pd.Series:
    rows = ratios[["Rate ratio", "95% low", "95% high"]].to_numpy()
    return pd.Series([f"{ratio:.2f}  ({lower:.2f} to {upper:.2f})" for ratio, lower, upper in rows], ratios.index)


def side_by_side(versions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Several `rate_ratios` tables as a column each, in the rows of the first."""
    table = next(iter(versions.values()))[["Factor", "Step"]]
    return table.assign(**{title: with_interval(ratios) for title, ratios in versions.items()}).fillna(DASH)


def model_figures(result: Result) -> pd.DataFrame:
    parameters = [(_HYPERPARAMETERS.get(str(name), name), *row) for name, row in result.hyperparameters.iterrows()]
    criteria = [(label, result.criteria[name], np.nan, np.nan) for name, label in _CRITERIA.items()]
    return pd.DataFrame([*parameters, *criteria], columns=["Quantity", "Value", "95% low", "95% high"])


def to_csv(table: pd.DataFrame, source: str) -> bytes:
    """For Excel: UTF-8 with its mark, and no cell that would run as a formula."""
    table = table.assign(Source=source)
    for column in table.select_dtypes(exclude="number"):
        table[column] = table[column].astype(str).str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
    return table.to_csv(index=False, float_format="%.7g").encode("utf-8-sig")
