"""Do commuting ties help, and does the cutoff matter?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.commuting import wording
from spatialcrime.analyses.commuting.sweep import Sweep, plan_sweep, sweep_cutoffs
from spatialcrime.analyses.commuting.verdict import plan_verdict, reach_verdict
from spatialcrime.analyses.commuting.views import across_cutoffs, commuting, the_verdict
from spatialcrime.analyses.declaration import Analysis, Engine, Kind
from spatialcrime.city.commuting import FINE_CUTOFFS
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import InputError
from spatialcrime.options import Option, comma_separated
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


def _parse_cutoffs(text: str) -> list[int]:
    ranges = [re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", part) for part in comma_separated(text)]
    if not all(found and int(found[1]) <= int(found[2] or found[1]) for found in ranges):
        raise InputError("Give the cutoffs as whole numbers or ranges, such as 1-15,20,50.", "cutoffs")
    return [cutoff for found in ranges if found for cutoff in range(int(found[1]), int(found[2] or found[1]) + 1)]


@dataclass(frozen=True, eq=False)
class CommutingTies(Analysis[Sweep]):
    """Fits the question's model at each commuting cutoff, says whether commuting ties help, and returns a Report."""

    cutoffs: Annotated[Sequence[int], Option("numbers of commuters", "1-15,20", parse=_parse_cutoffs)] = FINE_CUTOFFS
    engine: Engine = FAST

    kinds: ClassVar = {
        "commuting": Kind("Do commuting ties help?", commuting, has_slider=True, needs_ties=True),
        "cutoffs": Kind("Does the cutoff matter?", across_cutoffs),
    }

    def compute(self) -> Sweep:
        plan = plan_sweep(self.city, self.question, self.cutoffs)
        # A question that cannot be answered is refused before the rest are tried side by side.
        self.run.fit(plan.border)
        self.run.fits([*plan_verdict(self.city, self.question).needed, *plan.by_cutoff.values()])
        return sweep_cutoffs(self.run, plan)

    def show(self) -> list[Content]:
        return [the_verdict(self.run, self.question), across_cutoffs(self.run, self.question, self.cutoffs)]

    def remarks(self) -> list[str]:
        criteria = self.found.border.result.criteria
        return [f"Border only: predictive score {criteria['elpd']:,.1f}, DIC {criteria['dic']:,.1f}"]

    def table(self) -> pd.DataFrame:
        return self.found.table

    def to_json(self) -> dict[str, Any]:
        sweep, border = self.found, self.found.border.result
        rows = zip(to_plain(sweep.table, "records"), sweep.answers.values(), strict=True)
        return self.about(self.contents[1]) | {
            "model": border.question.model,
            "border": {"pairs": len(border.graph.pairs), **{name: border.criteria[name] for name in ("dic", "elpd")}},
            "cutoffs": [row | {"coefficients": answer.result.coefficients.to_dict("index")} for row, answer in rows],
            "always_well_above": border.areas["id"][sweep.steady].tolist(),
            "verdict": wording.as_dict(border, reach_verdict(self.run, self.question)),
        }
