"""Where is this crime higher than expected, and what goes with it?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from spatialcrime.analyses import factors
from spatialcrime.analyses.declaration import Analysis, Engine, Kind
from spatialcrime.analyses.factors.wording import variation_findings
from spatialcrime.analyses.risk.view import risk
from spatialcrime.engine.diagnostics import convergence_verdict
from spatialcrime.engine.fit import FAST, LocalCoefficients
from spatialcrime.engine.models.catalog import SVC
from spatialcrime.results.result import Result
from spatialcrime.runner import fit_request
from spatialcrime.views import sentences
from spatialcrime.views.tables import to_nested, to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Risk(Analysis[Result]):
    """Fits the question's model, and returns a Result."""

    engine: Engine = FAST

    kinds: ClassVar = {"risk": Kind("Where it is high", risk, has_slider=True), **factors.KINDS}
    unlisted_tables = ("coefficients", "changed")

    def compute(self) -> Result:
        return self.run.need(fit_request(self.question, self.engine)).result

    def result(self) -> Result:
        return self.found

    def show(self) -> list[Content]:
        return [risk(self.run, self.question), factors.city_wide(self.run, self.question)]

    def remarks(self) -> list[str]:
        result = self.found
        varying = variation_findings(result).values() if result.question.model == SVC else []
        return [*varying, *([convergence_verdict(result.diagnostics)] if result.diagnostics else [])]

    def table(self) -> pd.DataFrame:
        return self.found.flagged()

    def to_json(self) -> dict[str, Any]:
        result, graph = self.found, self.found.graph
        areas = self.table().set_index("id").rename(columns={"risk": "relative_risk"})
        return {
            "question": result.question.to_parameters(),
            # Not from the view, which would take a second fit for its comparison with borders alone.
            "provenance": sentences.full_provenance(result),
            "simulated": result.simulated,
            "notes": [*sentences.warnings(result), *sentences.footnotes(result, areas)],
            "engine": result.engine,
            "graph": {
                "areas": graph.size,
                "pairs": len(graph.pairs),
                "pieces": int(graph.components.max()) + 1,
                "islands": int(graph.islands.sum()),
            },
            "coefficients": result.coefficients.to_dict("index"),
            "hyperparameters": to_plain(result.hyperparameters),
            "criteria": dict.fromkeys(["dic", "waic", "elpd", "loo_mae"]) | result.criteria,
            "diagnostics": result.diagnostics,
            "areas": to_plain(areas),
            "effects": None if result.effects is None else to_nested(result.effects),
            "local": None if result.local is None else _by_area(result.local, result.areas["id"]),
        }


def _by_area(local: LocalCoefficients, ids: pd.Series) -> dict[str, Any]:
    by_name = {name: pd.DataFrame({"mean": local.mean[name], "sd": local.sd[name]}) for name in local.mean}
    return {name: to_plain(table.set_axis(ids[table.index])) for name, table in by_name.items()}
