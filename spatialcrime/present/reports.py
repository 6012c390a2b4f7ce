"""A sweep or a comparison for a notebook or the command line: a table, text, and plain data for JSON."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from spatialcrime.analyses.commuting import wording
from spatialcrime.analyses.commuting.sweep import HEADINGS, SweepReport
from spatialcrime.analyses.commuting.verdict import Verdict
from spatialcrime.analyses.compare.standings import ComparisonReport
from spatialcrime.results.result import Result
from spatialcrime.views import sentences, tables

_WORDS = ["name", "ties", "distribution"]


@dataclass(frozen=True, eq=False)
class Report:
    headline: str
    table: pd.DataFrame
    details: dict[str, Any]
    """What `--json` prints."""
    text: str

    def __repr__(self) -> str:
        return self.text


def of_sweep(sweep: SweepReport, verdict: Verdict) -> Report:
    border = sweep.border.result
    notes = [*sentences.data_warnings(border), *sweep.failures]
    cutoffs = tables.to_plain(sweep.table, "records")
    for row, answer in zip(cutoffs, sweep.answers.values(), strict=True):
        row["coefficients"] = answer.result.coefficients.to_dict("index")
    details = _about(border, notes) | {
        "model": border.question.model,
        "border": {"pairs": len(border.graph.pairs), "dic": border.criteria["dic"], "elpd": border.criteria["elpd"]},
        "cutoffs": cutoffs,
        "always_well_above": border.areas["id"][sweep.steady].tolist(),
        "verdict": wording.as_dict(border, verdict),
    }
    headline = wording.headline(border, verdict)
    paragraphs = [
        [headline, sentences.full_provenance(border), *notes],
        [f"{label}: {value} ({remark})" for label, value, remark in wording.figures(verdict)],
        wording.reasons(verdict),
        [
            f"Border only: predictive score {border.criteria['elpd']:,.1f}, DIC {border.criteria['dic']:,.1f}",
            written(sweep.table.rename(columns=HEADINGS | {"se": "± SE", "dic_se": "± SE"}), 1),
        ],
        [sweep.score_sentence(), sweep.stability_sentence()],
    ]
    return Report(headline, sweep.table, details, tables.paragraphs(paragraphs))


def of_comparison(comparison: ComparisonReport) -> Report:
    baseline, table = comparison.baseline.result, comparison.table.drop(columns=_WORDS)
    notes = [*sentences.data_warnings(baseline), *comparison.failures]
    rows, ranking = tables.to_plain(table, "records"), comparison.ranking
    details = _about(baseline, notes) | {
        "models": rows,
        "recommended": rows[comparison.order.index(ranking.recommended)] if ranking else None,
        "sentence": comparison.headline(),
    }
    paragraphs = [
        [comparison.headline(), sentences.full_provenance(baseline, of_one_model=False), *notes],
        *([written(shown, 2)] for shown in (comparison.shown(True), comparison.shown(False)) if len(shown)),
        [comparison.clustering(), *([comparison.confounding("border")] if baseline.measures else [])],
    ]
    return Report(comparison.headline(), table, details, tables.paragraphs(paragraphs))


def _about(result: Result, notes: list[str]) -> dict[str, Any]:
    source = sentences.full_provenance(result, of_one_model=False)
    return {"provenance": source, "simulated": result.simulated, "notes": notes}


def written(table: pd.DataFrame, decimals: int) -> str:
    # pandas would write a missing whole number as <NA>.
    whole = {name: table[name].astype(object).fillna("") for name in table.select_dtypes("Int64")}
    return table.assign(**whole).to_string(index=False, float_format=f"{{:,.{decimals}f}}".format, na_rep="")
