"""The analyst's own crime groups."""

import numpy as np

from spatialcrime import import_city, load_city
from spatialcrime.city import catalog, groups
from spatialcrime.city.choices import crime_choices
from spatialcrime.city.city import ALSO, ONLY, Group
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from tests.helpers.town import mixed
from tests.importing.test_updates import update


def test_groups_of_ones_own(town, empty_home):
    rows = mixed().assign(DV_Case=np.where(np.arange(3660) % 4 == 0, "Y", "N"))
    city = import_city("Town", town.sources(rows, flag=["dv case"]))
    flagged, kind = rows["DV_Case"] == "Y", rows["Offense"]
    wanted = {
        "Violent": (groups.group_of(city, ["assault", "RAPE"]), kind.isin(["Assault", "Rape"])),
        "Domestic assault": (Group(("Assault",), flagged=ONLY), flagged & (kind == "Assault")),
        "Domestic and sexual": (Group(kinds=("Sexual offenses",), flagged=ALSO), flagged | (kind == "Rape")),
        "Other": (Group(("Rare 1",)), kind == "Rare 1"),
    }
    for name, (group, _) in wanted.items():
        city = groups.with_group(city, name, group)
    catalog.save_city(groups.with_sensitive(city, ["Rape", "Rare 2"]))
    for city in (
        load_city("Town"),
        update(town, rows[3000:]),
        import_city("Town", town.sources(rows, flag=["dv case"])),
    ):
        for name, (_, members) in wanted.items():
            counts = count_crimes(city, Selection((name,)), None, None)
            assert (counts.total, counts.is_range.any()) == (members.sum(), name != "Other")
        assert city.incidents["longitude"][city.incidents["type"] == "Rare 2"].isna().all()
    assert "Other" not in crime_choices(groups.with_group(city, "other", Group()))
    assert len(crime_choices(groups.with_group(city, "Other", None))["Other"].whole) == 7
