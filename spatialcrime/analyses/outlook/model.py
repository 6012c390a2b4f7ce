"""Where the next spell's incidents will fall: a mixture of past maps, weighted by how well each has foretold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialcrime.analyses.outlook.ground import AROUND, HERE, NEXT_DOOR, Ground
from spatialcrime.engine.mixture import fit_weights
from spatialcrime.question.history import History
from spatialcrime.question.spells import Spells

SPELL_DAYS, LEARNING_SPELLS = 28, 26
# In spells.
LAST_WEEKS, LAST_MONTHS, YEARS = 1, 8, 60
OWN, EVEN = "", "(even)"
RECENT, RECORD, NEARBY, OTHER_CRIME = "recent incidents", "long record", "crime nearby", "other crimes"


class Part(NamedTuple):
    """One past map."""

    crime: str
    half_life: float
    reach: float

    @property
    def basis(self) -> str:
        if self.crime != OWN:
            return OTHER_CRIME
        return NEARBY if self.reach else RECORD if self.half_life == YEARS else RECENT


@dataclass(frozen=True, eq=False)
class Tally:
    """One crime's incidents by spell and cell, in order of spell. Those before the first spell count in it."""

    spell: np.ndarray
    cell: np.ndarray
    count: np.ndarray
    size: int

    @classmethod
    def of(cls, rows: pd.DataFrame, spells: Spells, ground: Ground) -> Tally:
        size = len(ground.land)
        keys, owner = np.unique(
            spells.holding(rows["time"]).clip(min=0) * size + ground.cells_of(rows), return_inverse=True
        )
        counts = np.bincount(owner, rows["weight"], len(keys))
        return cls(*np.divmod(keys[counts > 0], size), counts[counts > 0], size)

    def between(self, first: int, stop: int) -> np.ndarray:
        rows = slice(*np.searchsorted(self.spell, [first, stop]))
        return np.bincount(self.cell[rows], self.count[rows], self.size).astype(np.float32)

    def faded(self, before: int, half_life: float) -> np.ndarray:
        """Each cell's share of the incidents before that spell, the older ones counting less. Zeros, without any."""
        rows = slice(np.searchsorted(self.spell, before))
        fading = 0.5 ** (np.arange(before)[::-1] / half_life)
        sums = np.bincount(self.cell[rows], self.count[rows] * fading[self.spell[rows]], self.size)
        return (sums / max(sums.sum(), 1e-300)).astype(np.float32)


class Past:
    """A history on one ground."""

    def __init__(self, history: History, spells: Spells, ground: Ground) -> None:
        self.ground, self.spells = ground, spells
        self.tallies = {
            name: Tally.of(rows, spells, ground) for name, rows in {OWN: history.own, **history.others}.items()
        }
        self._lessons: dict[int, tuple[dict[Part, np.ndarray], np.ndarray]] = {}

    @property
    def own(self) -> Tally:
        return self.tallies[OWN]

    def parts(self, spell: int) -> list[Part]:
        """Those that have an incident before that spell."""
        known = [name for name, tally in self.tallies.items() if len(tally.spell) and tally.spell[0] < spell]
        return [
            *(
                Part(OWN, life, reach)
                for life in (LAST_WEEKS, LAST_MONTHS, YEARS)
                for reach in (HERE, NEXT_DOOR, AROUND)
                if OWN in known
            ),
            *(Part(name, YEARS, reach) for name in known if name != OWN for reach in (HERE, NEXT_DOOR)),
            Part(EVEN, 0, HERE),
        ]

    def maps(self, spell: int) -> dict[Part, np.ndarray]:
        """Each part's share of the incidents in each cell, from the spells before this one."""
        faded = self._faded(spell, parts := self.parts(spell))
        return {
            part: self.ground.blur(faded[part[:2]], part.reach) if part.reach else faded[part[:2]] for part in parts
        }

    def _faded(self, spell: int, parts: Iterable[Part]) -> dict[tuple[str, float], np.ndarray]:
        keys = dict.fromkeys(part[:2] for part in parts)
        return {key: self.ground.even if key[0] == EVEN else self.tallies[key[0]].faded(spell, key[1]) for key in keys}

    def weights(self, spell: int) -> dict[Part, float]:
        """Learned on the spells before this one, each foretold from those before it. They add up to 1."""
        parts = self.parts(spell)
        earlier = [own for own in range(1, spell) if self.spells.is_covered[own]][-LEARNING_SPELLS:]
        lessons = [self._lesson(own) for own in earlier]
        # A crime whose record had not begun says no more than the even map does.
        tables = [np.column_stack([maps.get(part, maps[parts[-1]]) for part in parts]) for maps, _ in lessons]
        counts = np.concatenate([np.empty(0), *(counts for _, counts in lessons)])
        found = fit_weights(np.vstack([np.empty((0, len(parts))), *tables]), counts, np.ones(len(parts)))
        return dict(zip(parts, found / found.sum(), strict=True))

    def _lesson(self, spell: int) -> tuple[dict[Part, np.ndarray], np.ndarray]:
        """The maps at the cells that had incidents in that spell, and how many."""
        if spell not in self._lessons:
            cells = np.flatnonzero((counts := self.own.between(spell, spell + 1)) * self.ground.land)
            self._lessons[spell] = (
                {part: own[cells] for part, own in self.maps(spell).items()},
                counts[cells].astype(float),
            )
        return self._lessons[spell]

    def shares(self, spell: int, weights: dict[Part, float]) -> np.ndarray:
        """Each place's share of that spell's incidents. Blurring is linear, so each reach takes only one."""
        faded, sums = self._faded(spell, weights), dict[float, np.ndarray]()
        for part, weight in weights.items():
            sums[part.reach] = sums.get(part.reach, 0) + np.float32(weight) * faded[part[:2]]
        blurred = (self.ground.blur(values, reach) if reach else values for reach, values in sums.items())
        return self.ground.by_place(sum(blurred, np.zeros(len(self.ground.land), np.float32)))


def density(ground: Ground, shares: np.ndarray, is_allowed: np.ndarray) -> np.ndarray:
    return np.divide(shares, ground.land, out=np.full(len(shares), np.nan), where=is_allowed & (ground.land > 0))
