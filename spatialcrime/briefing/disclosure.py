"""What a view took to be fit to show exactly, so that its pin can be withheld once that is no longer so."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from spatialcrime.analyses.counts import is_large, records_by_type
from spatialcrime.cities.city import City
from spatialcrime.cities.districts import district_layers
from spatialcrime.memo import remembered


@dataclass(frozen=True)
class Disclosure:
    records: dict[str, list[int]]
    """For each type that it counted, the city's ordinary and sensitive records up to its last day."""
    large_places: list[str]

    @classmethod
    def of(cls, city: City, types: frozenset[str], last_day: date | None) -> Disclosure:
        known = records_by_type(city, last_day)
        return cls({name: known[name] for name in sorted(types)}, [p for p, large in _places(city).items() if large])


def shows_too_much(shown: Disclosure | None, city: City, types: frozenset[str], last_day: date | None) -> bool:
    """`types` are those that its question counts now. A pin from before pin format 3 has nothing `shown`."""
    known, places = records_by_type(city, last_day), _places(city)
    if shown is None:
        return not all(places.values()) and any(known[name][1] for name in types)
    # Late reports only add records. Those that turn sensitive leave the ordinary ones, or go under other names.
    nowhere = [0, sum(sensitive for _, sensitive in known.values())]
    then, now = np.array([[before, known.get(name, nowhere)] for name, before in shown.records.items()]).transpose(
        1, 2, 0
    )
    turned = (now[0] < then[0]) & (now[1] > then[1])
    return bool(turned.any() or (now[1].any() and not all(map(places.get, shown.large_places))))


@remembered
def _places(city: City) -> dict[str, bool]:
    """Whether each is large."""
    names = {None: city.areas["id"]} | {
        layer: f"{layer}: " + own["name"] for layer, own in district_layers(city).items()
    }
    return {
        name: bool(large)
        for layer, own in names.items()
        for name, large in zip(own, is_large(city, layer), strict=True)
    }
