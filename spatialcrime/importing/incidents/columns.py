"""Which column of an incident file is which, including those that name each row's district."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from unicodedata import normalize

import pandas as pd

from spatialcrime.city.districts.names import DISTRICT_KINDS, column_for, kind_of, stored_columns
from spatialcrime.city.records import constant
from spatialcrime.errors import AmbiguityError, InputError
from spatialcrime.importing.geography.boundaries import place_name
from spatialcrime.importing.incidents.details import address_column, detail_columns
from spatialcrime.importing.sources import REPORTS, Sources
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.importing.tables.timing import DateColumns
from spatialcrime.privacy.codes import code_names
from spatialcrime.privacy.records import DESCRIPTIVE_HEADINGS, FLAG_HEADINGS, is_broad_class, is_flag
from spatialcrime.text import squash

# Patterns match names without case or punctuation, and are in order of preference.
_EVENT = r"(occ(urr?(ed|ence)?)?(on|from)?|start|begin|from|incident|offen[cs]e|crime|cmplntfr|event)"
_FOREIGN_EVENT = (
    r"(del?|delos|d[ao]|des|du|d)?(hechos?|ocurrencia|delito|(ocorrencia|fato)(bo)?|faits?|infraction|evenement)"
)
_OCCURRED = (
    rf"{_EVENT}(datetime|timestamp|at)|datetime(of)?{_EVENT}|incidentoccurredat",
    rf"{_EVENT}(date?|dt)\d?|date(of)?{_EVENT}|occurred(on)?",
    r"datetime|timestamp",
    r"date|when",
    rf"(fecha|data|date)(y?hora|heure)?{_FOREIGN_EVENT}|tat(datum|tag|zeit(anfang|beginn|von)datum)",
    r"fecha(y?hora)?|datahora|dateheure",
)
# These hold the date only if they look like one.
_MAYBE_OCCURRED, _MAYBE_DATE = r"(start|begin|from)(time|s)?|tatzeit(anfang|beginn|von)?", r"data|datum"
_LOOKS_DATED = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}"
_REPORTED = (
    r"(first)?(report(ed)?|rpt|dispatch|call|received)(datetime|timestamp|dtm|at|on)?",
    r"(report(ed)?|rpt|dispatch|call|received)(date?|dt)|date(of)?(report(ed)?|rptd|received)",
    r"(fecha|data|date)(de|d[ao]|du)?(denuncia|registro|comunicacao(bo)?|plainte|signalement)|anzeigedatum",
)
_TIME_OF_DAY = (
    rf"{_EVENT}(time|tm)|time(of)?{_EVENT}",
    r"time(ofday)?",
    rf"{_EVENT}?hour(ofday)?",
    rf"(hora|heure)({_FOREIGN_EVENT})?|uhrzeit|tatzeit((anfang|beginn|von)stunde)?",
)
_ENDED = r"(end|to|occ(urr?(ed|ence)?)?(to|end)|(incident|offen[cs]e|crime)(to|end)|cmplntto|tatzeit(ende|bis))"
_END_DATE = rf"{_ENDED}(datetime|timestamp|date?|dt|datum|at)?|date(time)?{_ENDED}"
_END_TIME = rf"{_ENDED}(time|tm|hour|stunde)|time{_ENDED}"
_DATE_PARTS = (
    ("year", "month", "day"),
    ("ano|anio", "mes", "dia"),
    ("annee", "mois", "jour"),
    ("jahr", "monat", "tag"),
)
_TYPE = (
    r"primary(type|offen[cs]e)",
    r"(offen[cs]e|crime|incident)category",
    r"(offen[cs]e|crime)(type|name|group)?",
    r"ofnsdesc|crmcddesc|textgeneralcode|(nibrs|ucr)(desc(ription)?|offen[cs]e|category)",
    r"(offen[cs]e|crime)de?sc(ription)?",
    r"(incident|call)type|category",
    r"type",
    r"(incident)?description",
    r"(tipo|categoria|type|categorie|nature)(de|do|d)?(delito|crime|delit|infraction)|naturezaapurada|deliktsart",
    r"delito|rubrica|natureza|infraction|delit|delikt|straftat|tatbestand|conducta",
    r"tipo|categoria|categorie|kategorie",
    r"(offen[cs]e|crime|nibrs|ibr|ucr|fbi)(offen[cs]e)?(code|cd)?",
)
# Not OBJECTID or FID: those number the rows of one export.
_REPORT_ID = (
    r"ccn|complaint|cmplntnum|drno|dckey|eventuniqueid|incidentkey",
    r"id|(crime|offen[cs]e|incident|case|report)id",
    r"(incident|case|report|complaint)(number|numbe|num|no)",
    r"(numero|num)(de|do)?(bo|boletim|caso|denuncia|dossier|plainte)|expediente|aktenzeichen|vorgangsnummer",
)
MOST_TYPES, LONGEST_TYPE = 3000, 150

# More names, or longer ones, are addresses or narratives.
MOST_NAMES, LONGEST_NAME = 3000, 100
_is_none = re.compile(
    r"(?i)|[\s?.*_–—-]+|-\d+(\.0+)?|xx+|#?n/?a|nan|nsa|ooj|ooc|\W?(none|null|blank)\W?|other|missing|tbd|pending|invalid"
    r"|unk|un(known|assigned|defined|determined|specified|mapped)\b.*|out|outside( .*)?|out of .*"
    r"|not (a\w+|known|found|recorded|specified|stated|geocoded|mapped|in .*)"
    r"|no (data|match|value|location|district|precinct|beat|zone|ward|neighbou?rhood).*"
).fullmatch


@dataclass(frozen=True)
class IncidentColumns(DateColumns):
    type: str | None
    weight: str | None
    report_id: str | None
    districts: dict[str, str]
    """By what one district is called."""
    flags: list[str]
    descriptions: list[str]
    """The others that say what the offense was."""
    other_dates: list[str]
    details: list[str]
    """The descriptive ones, to filter by."""
    address: str | None
    end: DateColumns | None
    """The latest that it can have happened."""


def recognize(sheet: Sheet, sources: Sources, stored_types: Collection[str] = ()) -> IncidentColumns:
    language = next((names for names in _DATE_PARTS if all(map(sheet.first, names[:2]))), ())
    parts = list(filter(None, map(sheet.first, language)))
    dates = date_columns(sheet, sources.date, bool(parts))
    weight = sheet.first(r"(incident|offen[cs]e|crime)?count|cantidad|anzahl")
    crime_type = _type(sheet, sources, stored_types)
    named = [c for c in sheet.columns if is_flag(c, sheet.cells[c])]
    flags = list(dict.fromkeys([*sheet.matching(FLAG_HEADINGS), *named, *filter(None, map(sheet.named, sources.flag))]))
    return IncidentColumns(
        dates=dates,
        date_parts=[] if dates else parts,
        time_of_day=next((column for column in sheet.matching(*_TIME_OF_DAY) if column not in dates), None),
        minute=sheet.first("minute"),
        type=crime_type,
        weight=sheet.require(sources.weight, "weight") if sources.weight else weight,
        report_id=_report_id(sheet, sources),
        districts=district_columns(sheet),
        flags=flags,
        descriptions=[c for c in sheet.matching(DESCRIPTIVE_HEADINGS) if c not in (crime_type, *flags)],
        other_dates=[c for c in sheet.matching(*_OCCURRED[:2], *_REPORTED) if c not in dates[:1]],
        details=detail_columns(sheet, crime_type),
        address=address_column(sheet),
        end=_end_columns(sheet, dates),
    )


def _end_columns(sheet: Sheet, dates: list[str]) -> DateColumns | None:
    stamps = [column for column in sheet.matching(_END_DATE, _END_TIME) if _looks_dated(sheet, column)]
    stamps = [column for column in [*stamps, *sheet.matching(_END_DATE)] if column not in dates][:1]
    clock = next((column for column in sheet.matching(_END_TIME) if column not in stamps), None)
    return DateColumns(stamps, [], clock, None) if stamps or clock else None


def _report_id(sheet: Sheet, sources: Sources) -> str | None:
    """To count reports, a case number comes before an id that may be the offense's own."""
    if sources.report:
        return sheet.require(sources.report, "report")
    if sources.count != REPORTS:
        return sheet.first(*_REPORT_ID)
    if column := report_number(sheet):
        return column
    raise sheet.which("is the report number", "report", sheet.columns)


def report_number(sheet: Sheet) -> str | None:
    return sheet.first(_REPORT_ID[0], *_REPORT_ID[2:], _REPORT_ID[1])


def date_columns(sheet: Sheet, given: str | None, has_parts: bool) -> list[str]:
    if given:
        return [sheet.require(given, "date")]
    dated = [c for c, cells in sheet.cells.items() if cells.iloc[0] != "" or (cells != "").any()]
    occurred = _only(sheet, dated, _OCCURRED, "the date", "date")
    occurred = occurred or next((c for c in sheet.matching(_MAYBE_OCCURRED) if _looks_dated(sheet, c)), None)
    reported = next((column for column in sheet.matching(*_REPORTED) if column in dated), None)
    found = [column for column in (occurred, reported) if column]
    found = found or [column for column in sheet.matching(_MAYBE_DATE) if _looks_dated(sheet, column)][:1]
    if found or has_parts:
        return found
    if month := sheet.first("(year)?month"):
        return [month]
    # Dates under a name that is not known must not pass for a file without any.
    candidates = [c for c in dated if re.search("date|time|year|fecha|datum", squash(c)) or _looks_dated(sheet, c)]
    if candidates:
        raise sheet.which("is the date", "date", candidates)
    return []


def _looks_dated(sheet: Sheet, column: str) -> bool:
    return bool(sheet[column].head(50).str.match(_LOOKS_DATED).any())


def _type(sheet: Sheet, sources: Sources, stored_types: Collection[str]) -> str | None:
    if sources.type and (sheet.named(sources.type) or not sources.type_name):
        column: str | None = sheet.require(sources.type, "type")
    else:
        opening = sheet.cells.head(500)
        worded = [c for c in sheet.columns if re.search("[A-Za-z]{3}|[^ -~]{2}", " ".join(opening[c].tolist()))]
        values = {c: set(opening[c].str.strip()) - {""} for c in sheet.matching(*_TYPE)}
        # NIBRS's three classes hide burglary among thefts and rape among assaults, and a code says less than words.
        classes = [c for c in values if sum(map(is_broad_class, values[c])) > len(values[c]) / 2]
        tiers = ([c for c in worded if c not in classes], [c for c in values if code_names(values[c], c)], classes)
        if any(map(is_broad_class, stored_types)):
            tiers = (classes, *tiers[:2])
        column = next(filter(None, (_only(sheet, tier, _TYPE, "the crime type", "type") for tier in tiers)), None)
        if column is None and not sources.type_name:
            which = sheet.which("is the crime type", "type", worded or sheet.columns)
            message = f"{which} If every row is of one type, name that instead."
            raise AmbiguityError(message, "type", "type_name", choices=which.choices)
    types = sheet[column].unique() if column else []
    if len(types) > MOST_TYPES or max(map(len, types), default=0) > LONGEST_TYPE:
        raise InputError(
            f"{column} in {sheet.name} reads like narratives, which are never stored. "
            "Choose the column of crime types, or give one crime type for every row.",
            "type",
            "type_name",
        )
    return column


def _only(sheet: Sheet, among: list[str], patterns: tuple[str, ...], what: str, option: str) -> str | None:
    for pattern in patterns:
        found = [column for column in sheet.matching(pattern) if column in among]
        if len(found) > 1:
            raise sheet.which(f"is {what}", option, found)
        if found:
            return found[0]
    return None


def district_columns(sheet: Sheet) -> dict[str, str]:
    """What one district is called -> its column. A column of names is taken before one of codes."""
    found: dict[str, str] = {}
    for column in sorted(sheet.columns, key=lambda column: not squash(column).endswith(("name", "nm"))):
        if kind := kind_of(column):
            names = [name.strip() for name in sheet.cells[column].unique().tolist()]
            if len(names) <= MOST_NAMES and max(map(len, names)) <= LONGEST_NAME and not all(map(_is_none, names)):
                found.setdefault(kind, column)
    return {kind: found[kind] for kind in DISTRICT_KINDS if kind in found}


def read_districts(sheet: Sheet, columns: dict[str, str]) -> dict[str, pd.Categorical]:
    """The stored columns."""
    found = {}
    for kind, column in columns.items():
        codes, distinct = pd.factorize(sheet.cells[column])
        texts = [normalize("NFKC", text).strip() for text in distinct.tolist()]
        word = kind if kind.isupper() else kind.title()
        names = ["" if _is_none(t.replace("_", " ")) or len(t) > LONGEST_NAME else place_name(t, word) for t in texts]
        found[column_for(kind)] = pd.Categorical(pd.array(names, str)).take(codes)
    return found


def fill_in_layers(frames: list[pd.DataFrame]) -> None:
    """Gives each frame a blank column for the layers that only the others have."""
    for column in {column for frame in frames for column in stored_columns(frame)}:
        for frame in frames:
            if column not in frame:
                frame[column] = constant("", len(frame))
