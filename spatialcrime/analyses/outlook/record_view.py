"""The outlook's back-test, in words, a table and a chart."""

import numpy as np

from spatialcrime.analyses.outlook.backtest import LAND_SHARES, LAST_YEAR, OUTLOOK, TrackRecord, track_record
from spatialcrime.analyses.outlook.totals import Totals, expect_totals
from spatialcrime.analyses.outlook.view import HORIZON
from spatialcrime.question.crimes import cautions
from spatialcrime.question.places import layer_for, name_place
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.text import day, plural
from spatialcrime.views import charts, sentences
from spatialcrime.views.view import Content, Table

DECIMALS = {"Land, %": 0, "Hit rate, %": 1}
ABOUT = (
    "The hit rate is the share of the next four weeks’ incidents that fell on the listed land. Each outlook was made, "
    "and its weights learned, from earlier dates alone. The kernel’s bandwidth is the best of three, with hindsight."
)


def verdict(record: TrackRecord) -> str:
    gain, rival = record.gain, record.rival.lower()
    points = f"{abs(gain.gain):.1f} points" if abs(gain.gain) >= 0.05 else "under 0.1 point"
    doubt = "" if abs(gain.gain) > 2 * gain.standard_error else ", which could be chance"
    if gain.gain < 0:
        return f"{rival} did better than the outlook, by {points}{doubt}."
    return f"the outlook did better than the best simple map, {rival}, by {points}{doubt}."


def _coverage(totals: Totals) -> list[str]:
    if not len(totals.held):
        return []
    districts = f", and the districts’ {totals.held[:, 1:].mean():.0%} of the time" if totals.held.shape[1] > 1 else ""
    return [
        f"The city’s likely range held in {totals.held[:, 0].sum()} of {plural(len(totals.held), 'spell')}{districts}."
    ]


def outlook_record(run: Runner, question: Question, district: str | None = None, layer: str | None = None) -> Content:
    city, place = run.city, name_place(run.city, district, layer)
    record, selection = run.need(track_record(question, place)), name_selection(city, question).selection
    rates, endings = record.hit_rates, np.unique(record.rounds["ending"])
    table = (
        (100 * rates.rename(columns=lambda share: 100 * share))
        .stack()
        .swaplevel()
        .sort_index(level=0, sort_remaining=False, kind="stable")
    )
    table = table.rename_axis(["Land, %", "Ranked by"]).reset_index(name="Hit rate, %")
    where = [] if place.row is None else [place.name]
    tested = f"{plural(len(endings), 'four-week spell')} to {day(endings[-1])}"
    provenance = " · ".join([sentences.city_name(city.name, city.simulated), *where, tested])
    wide, headings = rates[LAND_SHARES[-1]], ["Spell ending", "Ranked by", "Share of land", "Caught", "Incidents"]
    return Content(
        headline=f"{sentences.crime_words(selection)}: {verdict(record)}",
        provenance=provenance,
        source=sentences.with_version(str(selection), provenance),
        warnings=cautions(city, selection),
        findings=[
            f"Its top {LAND_SHARES[-1]:.0%} of land held {wide[OUTLOOK]:.0%} of the incidents that followed, against "
            f"{wide[LAST_YEAR]:.0%} for a pin map of the last year.",
            *_coverage(run.need(expect_totals(question, layer_for(city, place, layer), HORIZON))),
        ],
        charts=lambda: [charts.hit_rates(table, "next four weeks’ incidents caught")],
        tables={
            "scores": Table("Back-test", table, DECIMALS),
            "rounds": Table(
                "Each spell", record.rounds.astype({"ending": str}).set_axis(headings, axis=1), printed=False
            ),
        },
        footnotes=[ABOUT],
    )
