"""Which model should I trust?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.analyses.compare.standings import Standings, compare_models
from spatialcrime.analyses.compare.views import every_model, ranking_of, side_by_side
from spatialcrime.analyses.declaration import MODEL_FIELDS, Analysis, Engine, Kind
from spatialcrime.engine.fit import FAST
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.options import Option
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content

_MODELS = Option(f"default: all of {', '.join(MODELS)}", "a,b", many="commas", alias="model")


@dataclass(frozen=True, eq=False)
class Compare(Analysis[Standings]):
    """Ranks every model under every definition of neighbors, and returns a Report."""

    models: Annotated[Sequence[str] | None, _MODELS] = None
    study: Annotated[bool, Option("only the commuting study's eleven Poisson models, under its priors")] = False
    engine: Engine = FAST

    asks: ClassVar = {field: option for field, option in MODEL_FIELDS.items() if field != "model"}
    kinds: ClassVar = {
        "models": Kind("Which model to trust", every_model),
        "side": Kind("Models side by side", side_by_side),
    }

    def compute(self) -> Standings:
        chosen = list(MODELS) if self.models is None else [self.models] if isinstance(self.models, str) else self.models
        return compare_models(self.run, plan_comparison(self.city, self.question, chosen, self.study))

    def show(self) -> list[Content]:
        return [ranking_of(self.found)]

    def remarks(self) -> list[str]:
        return [self.found.confounding("border")] if self.found.baseline.result.measures else []

    def table(self) -> pd.DataFrame:
        return self.found.table.drop(columns=["name", "ties", "distribution"])

    def to_json(self) -> dict[str, Any]:
        rows, ranking = to_plain(self.table(), "records"), self.found.ranking
        return self.about() | {
            "models": rows,
            "recommended": rows[self.found.order.index(ranking.recommended)] if ranking else None,
            "sentence": self.found.headline(),
        }
