"""A result for the command line, as JSON or as text."""

from typing import Any

import pandas as pd

from spatialcrime.analyses.factors import wording
from spatialcrime.engine.fit import LocalCoefficients
from spatialcrime.engine.pymc.convergence import verdict
from spatialcrime.results.result import Result
from spatialcrime.views import estimates, sentences, tables


def as_dict(result: Result) -> dict[str, Any]:
    areas = result.flagged().set_index("id").rename(columns={"risk": "relative_risk"})
    graph = result.graph
    return {
        "question": result.question.to_parameters(),
        "provenance": sentences.full_provenance(result),
        "simulated": result.simulated,
        "engine": result.engine,
        "graph": {
            "areas": graph.size,
            "pairs": len(graph.pairs),
            "pieces": int(graph.components.max()) + 1,
            "islands": int(graph.islands.sum()),
        },
        "coefficients": result.coefficients.to_dict("index"),
        "hyperparameters": tables.to_plain(result.hyperparameters),
        "criteria": dict.fromkeys(["dic", "waic", "elpd", "loo_mae"]) | result.criteria,
        "diagnostics": result.diagnostics,
        "notes": [*sentences.warnings(result), *sentences.footnotes(result, areas)],
        "areas": tables.to_plain(areas),
        "effects": None if result.effects is None else tables.to_nested(result.effects),
        "local": None if result.local is None else _local(result.local, result.areas["id"]),
    }


def _local(local: LocalCoefficients, ids: pd.Series) -> dict[str, Any]:
    by_name = {name: pd.DataFrame({"mean": local.mean[name], "sd": local.sd[name]}) for name in local.mean}
    return {name: tables.to_plain(table.set_axis(ids[table.index])) for name, table in by_name.items()}


def as_text(result: Result) -> str:
    areas = result.flagged()
    top = tables.highest_areas(areas).head(tables.TOP_AREAS)[["Area", "Class", "Relative risk", "Observed", "Fitted"]]
    paragraphs = [
        [sentences.headline(result, areas), sentences.full_provenance(result), *sentences.warnings(result)],
        estimates.chosen_factors(result, estimates.rate_ratios(result))["Meaning"].tolist(),
        [spillovers.to_string(index=False)] if len(spillovers := estimates.spillovers(result)) else [],
        list(wording.variation_findings(result).values()) if result.question.model == "svc" else [],
        [top.to_string(index=False, float_format="{:,.2f}".format) if len(top) else sentences.NONE_HIGH],
        [estimates.model_figures(result).to_string(index=False, float_format="{:,.3f}".format, na_rep="")],
        [*([verdict(result.diagnostics)] if result.diagnostics else []), *sentences.footnotes(result, areas)],
    ]
    return tables.paragraphs(paragraphs)
