import getpass

import pytest

from spatialcrime import SpatialCrimeError, city_names, export_city, import_city, remove_city, update_city
from tests.helpers.provider import events


def test_python_calls_are_logged_under_the_systems_user(town, empty_home):
    name = 'Town\n{"user": "someone else"}'
    import_city(name, town.sources())
    update_city(name, town.sources(areas=None, sensitive=["Burglary"]))
    export_city(name, file := town.folder / "town.spatialcrime", with_sensitive=True)
    with pytest.raises(SpatialCrimeError):
        export_city(name, town.folder / "nowhere" / "town.spatialcrime")
    remove_city(name.upper())

    log = events(empty_home)
    assert [event["action"] for event in log] == ["import", "update", "export", "remove"]
    assert {(event["user"], event["city"]) for event in log} == {(getpass.getuser(), name)}
    assert [event["sensitive_types"] for event in log[:2]] == [[], ["Burglary"]]
    assert (log[2]["file"], log[2]["with_sensitive"]) == (str(file), True)


def test_what_cannot_be_logged_is_not_done(town, empty_home):
    (empty_home / "audit.jsonl").mkdir(parents=True)
    with pytest.raises(SpatialCrimeError, match="nothing was done"):
        import_city("Town", town.sources())
    assert "Town" not in city_names()
