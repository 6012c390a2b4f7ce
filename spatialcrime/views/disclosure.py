"""What a view took to be fit to show exactly, so that its pin can be withheld once that is no longer so."""

from dataclasses import dataclass
from datetime import date

from spatialcrime.city.city import City
from spatialcrime.city.coverage import union
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.memo import remembered
from spatialcrime.question.counts import is_large, records_by_type


@dataclass(frozen=True)
class Disclosure:
    dates: list[str]
    """The first and last that the city had on record. Empty if it had none."""
    records: dict[str, list[int]]
    """For each type that it counted, the city's ordinary and sensitive records on those dates."""
    large_places: list[str]

    @classmethod
    def of(cls, city: City, types: frozenset[str]) -> Disclosure:
        covered = union(span for kind in city.crime_types.values() for span in kind.spans)
        dates = [str(covered[0][0]), str(covered[-1][1])] if covered else []
        known, places = _records(city, dates), _places(city)
        return cls(dates, {name: known[name] for name in sorted(types)}, list(filter(places.get, places)))


def shows_too_much(shown: Disclosure | None, city: City, types: frozenset[str]) -> bool:
    """`types` are those that its question counts now. A pin from before pin format 3 has nothing `shown`."""
    known, places = _records(city, shown.dates if shown else []), _places(city)
    if shown is None:
        return not all(places.values()) and any(known[name][1] for name in types)
    has_shrunk = not all(map(places.get, shown.large_places))
    # A type that is gone may live on under any other name.
    renamed = [0, sum(sensitive for _, sensitive in known.values())]
    for name, (ordinary_then, sensitive_then) in shown.records.items():
        ordinary, sensitive = known.get(name, renamed)
        # Late reports only add records, while those that turn sensitive leave the ordinary ones.
        if (ordinary < ordinary_then and sensitive > sensitive_then) or (has_shrunk and sensitive):
            return True
    return False


def _records(city: City, dates: list[str]) -> dict[str, list[int]]:
    return records_by_type(city, ((date.fromisoformat(dates[0]), date.fromisoformat(dates[1])),) if dates else ())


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
