"""A result for the command line, as JSON or as text."""

import json
from typing import Any

from spatialcrime.inference.convergence import verdict
from spatialcrime.present import sentences, tables
from spatialcrime.present.result import Result

TOP_AREAS = 10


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
            "pieces": int(graph.pieces.max()) + 1,
            "islands": int(graph.islands.sum()),
        },
        "coefficients": result.coefficients.to_dict("index"),
        "hyperparameters": result.hyperparameters.to_dict("index"),
        "criteria": result.criteria,
        "diagnostics": result.diagnostics,
        "notes": [*sentences.warnings(result), *sentences.footnotes(result, areas)],
        # pandas writes NaN as null, which the json module would not.
        "areas": json.loads(areas.to_json(orient="index")),
    }


def as_text(result: Result) -> str:
    areas = result.flagged()
    top = tables.ranked_areas(areas).head(TOP_AREAS)[["Area", "Class", "Relative risk", "Observed", "Fitted"]]
    paragraphs = [
        [sentences.headline(result, areas), sentences.full_provenance(result), *sentences.warnings(result)],
        tables.chosen_factors(result, tables.rate_ratios(result))["Meaning"].tolist(),
        [top.to_string(index=False, float_format="{:,.2f}".format)],
        [tables.model_figures(result).to_string(index=False, float_format="{:,.3f}".format, na_rep="")],
        [*([verdict(result.diagnostics)] if result.diagnostics else []), *sentences.footnotes(result, areas)],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
