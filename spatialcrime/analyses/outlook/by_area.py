"""The outlook for whole areas, as it would have been made on earlier days."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from spatialcrime.analyses.outlook.data import FEWEST_INCIDENTS
from spatialcrime.analyses.outlook.ground import grounds
from spatialcrime.analyses.outlook.model import SPELL_DAYS, Past
from spatialcrime.city.city import City, Span
from spatialcrime.question.crimes import is_by_day
from spatialcrime.question.history import history_until
from spatialcrime.question.question import Selection
from spatialcrime.question.spells import Spells


def area_shares_after(city: City, selection: Selection, spans: Sequence[Span], today: date) -> np.ndarray | None:
    """Each area's share of the incidents to come. None unless most are ordinary ones, dated by day."""
    if not is_by_day(city, selection.crimes):
        return None
    history, spells = history_until(city, selection, today), Spells.until(today, SPELL_DAYS, tuple(spans))
    if len(history.own) < max(len(history.sensitive), FEWEST_INCIDENTS) or not len(spells):
        return None
    past = Past(history, spells, grounds(city, False)[0])
    return past.shares(len(spells), past.weights(len(spells)))
