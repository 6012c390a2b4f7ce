"""Importing and updating a city, with whatever has to be downloaded first. On an error, nothing stored changes."""

from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date, timedelta
from pathlib import Path

from spatialcrime import audit
from spatialcrime.city import catalog, store
from spatialcrime.city.city import City
from spatialcrime.city.groups import cleared_types, named_types, with_sensitive
from spatialcrime.errors import InputError
from spatialcrime.files import patiently, scratch_folder
from spatialcrime.importing.archive import read_archive, write_archive
from spatialcrime.importing.build import boundaries_of, draft_city, draft_update
from spatialcrime.importing.downloads import portals, tiger
from spatialcrime.importing.downloads.census import CensusOrder
from spatialcrime.importing.downloads.recipes import recipe_named
from spatialcrime.importing.downloads.web import StatusCallback
from spatialcrime.importing.geography.boundaries import read_boundaries
from spatialcrime.importing.geography.coordinates import parse_crs
from spatialcrime.importing.geography.hexagons import grown, hexagons, is_grid
from spatialcrime.importing.incidents.adding import Draft
from spatialcrime.importing.sources import File, Sources
from spatialcrime.importing.tables.map_files import check_system
from spatialcrime.text import parse_date

# Enough for a trend by year.
YEARS_FETCHED = 3
# Reports are filed late and reclassified, so an update fetches this far back.
DAYS_REFETCHED = 90


def import_city(name: str, sources: Sources, report: StatusCallback = lambda _: None) -> City:
    """Builds a city and stores it. It replaces any of that name, keeping that one's groups and sensitive marks.

    Args:
        name: what the city is called, in any list
        sources: its files, and any answers about them
        report: called with a line on each step
    """
    return catalog.save_city(draft_import(name, sources, report).city)


def update_city(name: str, sources: Sources | None = None, report: StatusCallback = lambda _: None) -> City:
    """Adds newer files to a stored city.

    Args:
        name: the city's, in any letter case
        sources: the files; given none, it fetches from the city's feed
        report: called with a line on each step
    """
    return catalog.save_city(draft_changes(catalog.load_city(name), sources or Sources(), report).city)


def export_city(name: str, path: File, with_sensitive: bool = False) -> None:
    """Writes a city as one file.

    Args:
        name: the city's, in any letter case
        path: the file, which is replaced
        with_sensitive: a full backup, in place of a copy for sharing
    """
    city, partial = catalog.load_city(name), Path(f"{path}.partial")
    try:
        with audit.logged("export", city.name, file=Path(path).absolute(), with_sensitive=with_sensitive):
            with partial.open("wb") as file:
                write_archive(city, file, with_sensitive)
            patiently(Path.replace, partial, Path(path))
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def draft_import(name: str, sources: Sources, report: StatusCallback) -> Draft:
    catalog.own_folder(name := name.strip())  # Refuses a bad name before the slow part.
    check_system(sources.crs)
    earlier, warnings = catalog.earlier_choices(name)
    if sources.archive:
        city = replace(read_archive(Path(sources.archive)), name=name, fingerprint="")
        return Draft(_with_choices(city, sources, earlier, warnings), [])
    recipe = recipe_named(sources.recipe) if sources.recipe else None
    sources = sources.over(recipe.options) if recipe else sources
    feed = portals.Feed(**recipe.feed) if recipe and recipe.feed and not sources.incidents else None
    feed = portals.Feed(sources.feed, sources.date) if sources.feed else feed
    if not (sources.areas or sources.census or sources.hexagons is not None):
        raise InputError(
            "A city needs areas: a file of boundaries, a US place or a hexagon grid. "
            "To add files to a stored city, update it.",
            "areas",
            "census",
            "hexagons",
        )
    if not (sources.incidents or sources.counts or feed or sources.census):
        raise InputError(
            "A city needs crime data: incident files, a feed address, or an area table with columns of crime counts.",
            "incidents",
            "feed",
            "table",
            "counts",
        )
    order, notes = CensusOrder.of(sources) if sources.census else None, [recipe.note] if recipe else []
    with scratch_folder() as folder:
        if order and not sources.areas and sources.hexagons is None:
            areas, match = order.write_areas(folder, report)
            sources, notes = replace(sources, areas=areas), [*notes, match]
        sources = _with_feed(sources, feed, date(date.today().year - YEARS_FETCHED, 1, 1), folder, report)
        if not sources.areas:
            hexagons(sources).to_file(grid := folder / "Hexagons.gpkg")
            sources = replace(sources, areas=grid)
        if order:
            boundaries = read_boundaries(Path(sources.areas or ""), list(sources.id), parse_crs(sources.crs))
            sources, more = order.add_data(sources, boundaries, folder, report)
            notes += more
        report("Reading the files")
        draft = _finished(draft_city(name, sources, earlier.flags), feed, notes)
    return replace(draft, city=_with_choices(draft.city, sources, earlier, warnings))


def draft_changes(city: City, sources: Sources, report: StatusCallback) -> Draft:
    catalog.own_folder(city.name)  # Refuses a built-in city.
    check_system(sources.crs)
    if sources.areas or sources.hexagons is not None or sources.recipe or sources.archive:
        raise InputError("An update keeps the city's areas. To change them, import the city again.")
    feed = portals.Feed(sources.feed, sources.date) if sources.feed else None
    # Alone, a date of completeness is the stored record's.
    about_the_feed = {"since", "keep_missing", "complete_through"} if sources.since else {"keep_missing"}
    if sources.given().keys() <= about_the_feed:
        if "portal" not in city.mapping:
            raise InputError(f"{city.name} has no feed to fetch from. Give its newer incident files.", "incidents")
        feed = portals.Feed(**city.mapping["portal"])
    ends = [kind.spans[-1][1] for kind in city.crime_types.values() if kind.spans]
    since = max(ends) - timedelta(DAYS_REFETCHED) if ends else date(date.today().year - YEARS_FETCHED, 1, 1)
    with scratch_folder() as folder:
        sources, notes = _with_feed(sources, feed, since, folder, report), list[str]()
        size = len(city.areas)
        if sources.incidents and city.incidents is not None and is_grid(city):
            city = grown(city, sources.over(city.mapping))
        if sources.census:
            stored = [name for name in tiger.LAYERS if getattr(city, name) is not None]
            sources, notes = CensusOrder.of(sources).add_data(sources, boundaries_of(city), folder, report, stored)
        report("Reading the files")
        draft = draft_update(city, sources)
    if len(city.areas) > size:
        notes.append(f"The grid grew from {size:,} to {len(city.areas):,} hexagons.")
        draft = replace(draft, changes=f"{draft.changes} {notes[-1]}")
    return _finished(draft, feed, notes)


def with_exclusions(city: City, points: list[str]) -> City:
    """Counted again, with exactly these points left out."""
    return draft_update(replace(city, mapping=city.mapping | {"exclude": []}), Sources(exclude=points)).city


def _with_choices(city: City, sources: Sources, earlier: store.Choices, warnings: list[str]) -> City:
    """The city with the groups and sensitive types of the stored city that it replaces, as well as its own."""
    city = replace(city, groups=city.groups | earlier.groups, warnings=[*warnings, *city.warnings])
    marked = set(map(str.casefold, earlier.sensitive_types))
    kept = {name for name in city.crime_types if name.casefold() in marked}.union(city.sensitive_types)
    cleared = cleared_types(city, sources.not_sensitive)
    return with_sensitive(city, kept - cleared | named_types(city, sources.sensitive, "sensitive"))


def _with_feed(
    sources: Sources, feed: portals.Feed | None, usual_since: date, folder: Path, report: StatusCallback
) -> Sources:
    if feed is None:
        return sources
    since = parse_date(sources.since) if sources.since else usual_since
    return replace(sources, incidents=[*sources.incidents, portals.download(feed, since, folder, report)])


def _finished(draft: Draft, feed: portals.Feed | None, notes: list[str]) -> Draft:
    mapping = draft.city.mapping | ({"portal": asdict(feed)} if feed else {})
    return replace(draft, city=replace(draft.city, mapping=mapping, notes=[*draft.city.notes, *notes]))
