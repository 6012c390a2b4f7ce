"""What is behind a change: the one weapon, premises or the like that accounts for most of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import City, Span
from spatialcrime.city.details import BLANK, NOT_READ, PREFIX, is_digest
from spatialcrime.engine.fit import Progress
from spatialcrime.filters import Filter
from spatialcrime.question.places import Place, records_in
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import filter_choices, name_selection
from spatialcrime.runner import computation

# A value must hold this share of the change. In standard errors, it must have moved itself, and unlike the rest.
MOST_OF_IT, OWN_CHANGE, UNLIKE_THE_REST = 0.6, 3, 2


@dataclass(frozen=True)
class Driver:
    heading: str
    value: str
    counts: tuple[int, int]
    """Earlier, then now."""
    rest: tuple[int, int]

    def sentence(self, window: str) -> str:
        (earlier, now), name = self.counts, Filter((f"{self.heading}={self.value}",)).words
        return (
            f"{window}: most of the {'rise' if now > earlier else 'fall'} is in {name} incidents, from {earlier:,} to "
            f"{now:,}. The rest went from {self.rest[0]:,} to {self.rest[1]:,}."
        )


@computation("What is behind the change", Question.of_counts)
def find_driver(
    city: City, question: Question, progress: Progress | None, place: Place, windows: tuple[Span, Span]
) -> list[Driver]:
    """The clearest, if there is any. The earlier of the `windows` comes first."""
    selection, found = name_selection(city, question).selection, []
    for heading in filter_choices(city, selection.crimes):
        sides = [records_in(city, selection, (window,), place, PREFIX + heading)[0] for window in windows]
        counts = pd.concat([rows.groupby(PREFIX + heading, observed=False)["weight"].sum() for rows in sides], axis=1)
        # A column that some of the files lack would show only that.
        if counts.filter([NOT_READ], axis=0).any(axis=None):
            continue
        own = counts.to_numpy().clip(min=0)
        rest, (earlier, now) = own.sum(axis=0) - own, own.T
        change, share = np.diff(own.sum(axis=0))[0], own.sum(axis=1) / max(own.sum(), 1)
        with np.errstate(all="ignore"):
            spread = np.sqrt(share * (1 - share) * (1 / own.sum(axis=0)).sum())
            unlike = np.abs(np.diff(own / own.sum(axis=0))[:, 0]) / spread
            is_driver = ((now - earlier) / change >= MOST_OF_IT) & (
                np.abs(now - earlier) / np.sqrt(now + earlier) > OWN_CHANGE
            )
        for row in np.flatnonzero(
            is_driver & (unlike > UNLIKE_THE_REST) & (abs(change) > UNLIKE_THE_REST * np.sqrt(own.sum()))
        ):
            if (value := counts.index[row]) != BLANK and not is_digest(value):
                found.append((unlike[row], Driver(heading, value, tuple(own[row].tolist()), tuple(rest[row].tolist()))))
    return [driver for _, driver in sorted(found, key=lambda pair: -pair[0])[:1]]
