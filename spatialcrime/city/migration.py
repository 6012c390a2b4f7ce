"""A city stored before format 5, which knew sensitive types by fewer names and no record by its description."""

from dataclasses import replace

import numpy as np

from spatialcrime.city.city import City
from spatialcrime.city.groups import ALL, new_type, suggested_groups, with_sensitive
from spatialcrime.privacy.codes import code_names
from spatialcrime.privacy.vocabulary import CONCERNS, DOMESTIC, sensitive_groups

_EXPORTED = "Exported without any sensitive records."
_UNREAD = (
    "Only the crime types and flags of the stored records were checked for sensitive offenses. If their files also "
    "have descriptions, statutes or codes, import the city again."
)


def with_sensitive_records(city: City) -> City:
    # The flags that were found unasked were all called domestic.
    is_domestic = all(DOMESTIC in sensitive_groups(flag) for flag in city.mapping.get("flag", []))
    for rows in (city.incidents, city.dropped):
        if rows is not None:
            rows["concerns"] = rows["flagged"].to_numpy() * np.uint8(CONCERNS[DOMESTIC] if is_domestic else 0)
    types, labels = dict(city.crime_types), code_names(city.crime_types, city.mapping.get("type", ""))
    for name, stored in types.items():
        fresh = new_type(name, labels.get(name, ""))
        # One that was recognized then, and is not sensitive, was cleared by the analyst.
        if (fresh.sensitive or fresh.label) and CONCERNS.keys().isdisjoint(stored.groups):
            types[name] = replace(fresh, sensitive=fresh.sensitive or stored.sensitive, spans=stored.spans)
    city = replace(city, crime_types=types)
    if city.incidents is not None and not city.simulated:
        city = replace(city, warnings=[*city.warnings, _UNREAD])
    if _EXPORTED in city.notes:
        city = replace(city, withheld=dict.fromkeys([ALL, *suggested_groups(city), *city.groups]))
    return with_sensitive(city, city.sensitive_types)
