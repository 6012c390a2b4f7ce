"""Which records an import takes as sensitive, what it says about that, and what the analyst can change."""

import json

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, Sources, fit, import_city, load_city, update_city
from spatialcrime.analyses.kinds import make_view
from spatialcrime.city import store
from spatialcrime.city.choices import crime_choices
from spatialcrime.cli import main
from spatialcrime.errors import InputError
from spatialcrime.privacy.records import find_sensitive, is_sensitive_type
from spatialcrime.runner import Runner
from spatialcrime.views.city import data_check, sensitive
from spatialcrime.views.view import Recipe
from tests.helpers.town import offenses

pytestmark = pytest.mark.usefixtures("empty_home")


def described(**columns):
    """360 assaults, with each column's values in turn."""
    rows = offenses(np.arange(360) // 10, "Aggravated Assault")
    return rows.assign(**{name: np.resize(values, len(rows)) for name, values in columns.items()})


def without_points(city):
    return city.incidents["longitude"].isna().tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("VIOLACION", "Violación equiparada", "ABUSO SEXUAL", "Violencia familiar", "Corrupción de menores"),
        *("ESTUPRO DE VULNERÁVEL", "Violência doméstica", "Perseguição", "Viol", "Viols sur des mineur(e)s"),
        *("Violences conjugales", "Agression sexuelle", "Vergewaltigung", "Häusliche Gewalt", "Sexualdelikte"),
        *("Misshandlung von Kindern", "Nachstellung", "STALKING", "ASSAULT-FAM/HOUSEHOLD MEMBER", "13A, 11A"),
        *("VIOL PROT ORDER", "DOMES ASSLT", "CDV 1ST", "ASSAULT D/V", "Boyfriend/Girlfriend", "FORCIBLE TOUCHING"),
        *("INDEC EXPOSURE", "VIOLACION DE MAYOR DE 14 AÑOS", "HARASSMENT BY PHONE - FAMILY", "Crime Against Person"),
        *("273.5(A) PC", "PC 261(A)(2)", "PC243(E)(1)", "domesticViolence", "SEX_OFFENSE", "646.9 PC"),
    ],
)
def test_sensitive_names(name):
    assert is_sensitive_type(name)
    assert find_sensitive(1, {"Description": pd.Series([name])}, {}).concerns.any() == (name != "Crime Against Person")


@pytest.mark.parametrize(
    "name",
    [
        *("WEAPONS VIOL", "VIOL OF PAROLE", "Violación de domicilio", "ROBO A TRANSEUNTE", "Lesiones", "Vol simple"),
        *("Burglary, single-family", "Robo en vivienda unifamiliar", "Einbruch Einfamilienhaus", "NON-DOMESTIC"),
        *("Child seat violation", "Minor accident", "Scrape", "Essex warrant", "Crime Against Property", "13A"),
        *("Non Intimate Partner", "Assault (excluding domestic)", "Accident with minor damage", "Domestic burglary"),
        *("Anti-Sexual Orientation", "Violacion domicilio", "36b9f0c2", "PC 459", "243(B) PC", "12614 PC", "PC 2610"),
    ],
)
def test_ordinary_names(name):
    assert not is_sensitive_type(name)


def test_a_description_makes_its_record_sensitive_and_puts_it_in_its_group(town):
    values = ["MALICIOUS WOUNDING", "ASSAULT FAMILY MEMBER", "AGGRAVATED SEXUAL BATTERY"]
    rows = described(description=values).rename(columns={"Offense": "Crime Category"})
    city = import_city("Town", town.sources(rows.assign(**{"Location Description": "FAMILY RESTAURANT"})))
    assert without_points(city) == [False, True, True] * 120
    assert [fit(Question("Town", crime)).total for crime in ("Domestic and family", "Sexual offenses")] == [120, 120]
    assert sensitive.table(city).to_numpy().tolist() == [
        ["Some Aggravated Assault", 240, "By other columns: sexual offenses (120) and domestic and family (120)"]
    ]
    heat = make_view(Runner(city), Recipe("heat", Question("Town", "Assault")))
    assert "from 120 incidents" in heat.footnotes[0]
    assert "240 sensitive records" in heat.footnotes[0]
    assert sum(len(layer["points"]) for layer in data_check.preview(city)["places"]) == 120


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("NIBRS Code", ["13A", "11A"]),
        ("ibr_code", ["13a", "90f"]),
        ("FBI Code", ["04A", "02"]),
        ("ucr_general", [400, 1700]),
        ("Statute", ["18.2-51 Wounding", "18.2-60.3 Stalking"]),
        ("Descripción", ["Lesiones", "Violencia familiar"]),
        ("Relationship", ["Stranger", "Spouse"]),
        ("Local Offense Description", ["Fight", "Stalking"]),
        ("Updated Offense", ["Fight", "Rape"]),
        ("Penal Code", ["245(A) PC", "273.5(A) PC"]),
        ("DV Flag", ["N", "Y"]),
        ("Intimate Partner", [False, True]),
        ("violencia_domestica", ["Não", "Sim"]),
        ("Häusliche Gewalt", ["nein", "ja"]),
    ],
)
def test_any_descriptive_column_counts(town, heading, values):
    assert without_points(town.build(described(**{heading: values}))) == [False, True] * 180


def test_small_numbers_are_no_codes_without_a_heading_that_says_so(town):
    assert not any(
        without_points(
            town.build(described(Category=[1, 2, 17, 20], UCR_Part=[1, 2], UCR=[1, 2], Sex=[0, 1], Children=[0, 1, 2]))
        )
    )


def test_no_cells_own_words_are_stored(town):
    city = town.build(described(Description=["Jane Childers was stalked at 12 Elm St", "Fight"]))
    assert "Description: stalking (180)" in " ".join(city.notes)
    assert not any(word in content for content in store.serialize(city).values() for word in (b"Childers", b"Elm"))


def test_codes_have_their_names_and_groups(town):
    city = import_city(
        "Town", town.sources(described(offense_code=["11A", "36B", "220", "13B"]).drop(columns="Offense"))
    )
    assert (sorted(city.sensitive_types), city.crime_types["220"].groups) == (["11A", "36B"], ("Burglary",))
    assert {"Rape (11A)", "Sexual offenses", "Simple assault (13B)"} <= set(crime_choices(city))
    for name in ("11a", "rape", "Rape (11A)"):
        assert fit(Question("Town", name)).areas["masked"].all()


def test_a_description_is_the_type_before_the_three_classes(town):
    classes = ["Crime Against Person", "Crime Against Property"]
    rows = described(Crime_Category=classes, Description=["RAPE", "BURGLARY"]).drop(columns="Offense")
    city = town.build(rows)
    assert (sorted(city.crime_types), city.sensitive_types) == (["BURGLARY", "RAPE"], ["RAPE"])
    assert town.build(rows.drop(columns="Description")).sensitive_types == classes[:1]

    import_city("Town", town.sources(rows.drop(columns="Description")))
    assert sorted(update_city("Town", Sources(incidents=town.write(rows, "again.csv"))).crime_types) == classes


def test_naming_the_type_keeps_its_records_sensitive(town):
    assert without_points(town.build(described(Offense=["Theft", "Rape"]), type_name="All")) == [False, True] * 180
    city = town.build(table=[town.table.assign(rape=town.counts)], counts=["rape"], type_name="Reports")
    assert city.sensitive_types == ["Reports"]


def test_sensitive_counts_do_not_come_in_as_a_measure(town):
    names = ["rape2023", "rape_rate", "domestic_violence", "children", "family_income", "sex_ratio"]
    city = town.build(table=[town.table.assign(**dict.fromkeys(names, np.arange(36) * 5))])
    assert [name for name in names if name in city.measures] == names[3:]


def test_the_analyst_can_clear_a_word_a_column_or_a_type_and_updates_follow(town):
    rows = described(Offense=["Assault", "Assault", "Runaway"], Description=["STALKING", "CHILD", "Other"])
    city = import_city("Town", town.sources(rows[:300], not_sensitive=["description: child offense", "runaway"]))
    assert without_points(city) == [True, False, False] * 100
    assert (
        without_points(update_city("Town", Sources(incidents=town.write(rows[300:], "b.csv"))))
        == [True, False, False] * 120
    )
    assert without_points(town.build(rows, not_sensitive=["Description"])) == [False, False, True] * 120
    with pytest.raises(InputError, match=r"Choose from: Runaway, Description: stalking"):
        town.build(rows, not_sensitive=["Descripton"])


def test_clearing_lasts_and_clears_no_more_than_it_names(town):
    rows = described(Offense=["Assault", "Domestic assault", "Burglary"], Statute=["-", "-", "CHILD'S ROOM"])
    assert import_city(
        "Town", town.sources(rows, sensitive=["Burglary"], not_sensitive=["Assault"])
    ).sensitive_types == ["Burglary", "Domestic assault"]
    update_city("Town", Sources(not_sensitive=["Burglary"]))
    city = update_city("Town", Sources(incidents=town.write(rows, "again.csv"), not_sensitive=["Statute"]))
    assert without_points(city) == [False, True, False] * 120


def test_an_export_without_the_description_does_not_expose_the_records_that_it_repeats(town):
    rows = described(Description=["FIGHT", "DOMESTIC"], Domestic=["N", "N", "N", "Y"])
    for sent in (rows, rows.drop(columns="Case Number")):
        import_city("Town", town.sources(sent))
        city = update_city("Town", Sources(incidents=town.write(sent.drop(columns="Description"), "again.csv")))
        assert (len(city.incidents), sum(without_points(city)), (city.incidents["concerns"] > 0).sum()) == (
            360,
            180,
            180,
        )


@pytest.mark.parametrize("columns", [{"Description": ["FIGHT", "DOMESTIC"]}, {"Domestic": ["N", "Y"]}])
def test_an_export_that_gains_the_column_protects_the_stored_records_and_doubles_none(town, columns):
    import_city("Town", town.sources(described().drop(columns="Case Number")))
    again = town.write(described(**columns).drop(columns="Case Number")[100:], "again.csv")
    city = update_city("Town", Sources(incidents=again, keep_missing=True))
    assert (len(city.incidents), sum(without_points(city))) == (360, 130)


def test_an_update_without_the_description_says_so(town):
    rows = described(Description=["FIGHT", "DOMESTIC"])
    import_city("Town", town.sources(rows[:300]))
    for name, sent, warned in (("less.csv", rows[330:].drop(columns="Description"), 1), ("all.csv", rows[300:], 0)):
        city = update_city("Town", Sources(incidents=town.write(sent, name)))
        assert " ".join(city.warnings).count("has no column Description") == warned


def test_the_command_says_first_that_it_knows_few_of_the_names(town, capsys):
    path = town.write(described(Offense=["Zgwałcenie", "Kradzież", "Rozbój"]), "polish.csv")
    main(["import", "Town", "--areas", str(town.areas), "--incidents", str(path)])
    printed = capsys.readouterr()
    assert printed.out.startswith("WARNING: 3 of 3 offense names could not be recognized")
    assert "--sensitive" in printed.err
    main(["update", "Town", "--sensitive", "zgwałcenie"])
    printed = capsys.readouterr()
    assert "WARNING" not in printed.out + printed.err
    assert "Zgwałcenie (120): Marked by an analyst" in printed.out


@pytest.mark.parametrize("damage", ["none", "manifest", "manifest and log"])
def test_marks_outlast_a_new_import(town, empty_home, damage):
    rows = described(Offense=["Burglary", "Theft", "Theft"], Vulnerable=["N", "Y", "N"])
    import_city("Town", town.sources(rows, sensitive=["Burglary"], flag=["Vulnerable"]))
    if "manifest" in damage:
        (manifest,) = empty_home.glob("cities/*/city.json")
        manifest.write_bytes(manifest.read_bytes()[:200])
    if "log" in damage:
        (empty_home / "audit.jsonl").unlink()
    city = import_city("Town", town.sources(rows))
    if "log" in damage:
        assert "so are its sensitive marks" in data_check.findings(city)[0]
    else:
        assert without_points(city) == [True, True, False] * 120
    assert import_city("Town", town.sources(rows.drop(columns="Vulnerable"))).mapping.get("flag", []) == []


def test_a_city_of_an_earlier_format_gains_the_types_that_are_now_recognized(town, empty_home):
    """The analyst had cleared Runaway, which was recognized then."""
    names = ["VIOLACION", "Runaway", "Theft"]
    import_city("Town", town.sources(described(Offense=names), not_sensitive=names[:2]))
    (path,) = empty_home.glob("cities/*/city.json")
    manifest = json.loads(path.read_bytes()) | {"format_version": 3}
    manifest["crime_types"]["VIOLACION"]["groups"] = ["Other"]
    path.write_text(json.dumps(manifest))
    city = load_city("Town")
    assert (city.sensitive_types, without_points(city)) == (["VIOLACION"], [True, False, False] * 120)
    assert "import the city again" in " ".join(data_check.findings(city))
    assert fit(Question("Town", "Sexual offenses")).areas["observed_upper"].eq(4).all()
