"""The cities that can be opened: the analyst's own, and two that need no download."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from spatialcrime import audit
from spatialcrime.city import initiatives, pin_files, store
from spatialcrime.city.city import City
from spatialcrime.disk_cache import version_folder
from spatialcrime.errors import InputError
from spatialcrime.paths import home

# Name -> the module of importing/built_in whose `build(name)` makes it. They are slow to import, and needed once.
BUILT_IN = {"Demo City": "demo", "St. Louis region": "st_louis"}


def city_names() -> list[str]:
    """The analyst's own cities come first."""
    own = [store.stored_name(manifest.parent) for manifest in (home() / "cities").glob(f"*/{store.MANIFEST}")]
    return [*sorted(own, key=str.casefold), *BUILT_IN]


def load_city(name: str) -> City:
    """Opens the city of that name, in any letter case. It holds the true, unprotected records."""
    return store.read(_locate(name))


def revision(name: str) -> int:
    """Changes whenever the city is stored again."""
    return (_locate(name) / store.MANIFEST).stat().st_mtime_ns


def save_city(city: City) -> City:
    """A city that was loaded and changed replaces only the version that was loaded."""
    folder, action = own_folder(city.name), "update" if city.fingerprint else "import"
    replaced = (folder / store.MANIFEST).exists()
    marks = {"sensitive_types": city.sensitive_types, "flags": city.mapping.get("flag", [])}
    try:
        with audit.logged(action, city.name, replaced=replaced, **marks):
            fingerprint = store.write(city, folder, city.fingerprint)
            pin_files.restore(city.name, city.pins, fingerprint)
            initiatives.restore(city.name, city.initiatives)
            return replace(city, fingerprint=fingerprint, pins={}, initiatives=None)
    except OSError as error:
        raise InputError(f"{city.name} could not be stored in {home()}: {error.strerror}.") from error


def earlier_choices(name: str) -> tuple[store.Choices, list[str]]:
    """The choices of the stored city of that name, and a warning if it is too damaged to tell them all."""
    if choices := store.read_choices(own_folder(name)):
        return choices, []
    damaged = "The city that this replaced was damaged, so its groups are lost"
    if logged := audit.last_stored(name):
        choices = store.Choices({}, logged["sensitive_types"], logged.get("flags", []))
        return choices, [f"{damaged}. Its sensitive marks were taken from the log."]
    return store.Choices(), [f"{damaged}, and so are its sensitive marks. Mark any such types again."]


def contents(name: str) -> list[str]:
    """What removing the city deletes."""
    folder = _locate(name)
    choices, pins = store.read_choices(folder) or store.Choices(), len(list((folder / store.PINS).glob("*.json")))
    counts = {"pinned view": pins, "crime group": len(choices.groups), "sensitive mark": len(choices.sensitive_types)}
    with suppress(InputError):
        counts["initiative"] = len(initiatives.stored(name))
    named = [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items() if count]
    return ["all its records", "its import settings", *named]


def remove_city(name: str) -> None:
    """Deletes the stored city of that name, with its pins, groups and sensitive marks."""
    if _built_in(name):
        raise InputError(f"{name} is built in and cannot be removed.")
    folder = _locate(name)
    try:
        with audit.logged("remove", store.stored_name(folder)):
            store.remove(folder)
    except OSError as error:
        raise InputError(f"{folder} could not be deleted: {error.strerror}.") from error


def own_folder(name: str) -> Path:
    if not name.strip():
        raise InputError("The city needs a name.")
    if _built_in(name):
        raise InputError(f'"{name}" is a built-in city, which cannot be changed. Choose another name.')
    return home() / "cities" / store.folder_name(name)


def _built_in(name: str) -> str | None:
    return next((known for known in BUILT_IN if known.casefold() == name.strip().casefold()), None)


def _locate(name: str) -> Path:
    if known := _built_in(name):
        folder = version_folder() / store.folder_name(known)
        if not (folder / store.MANIFEST).exists():
            city = import_module(f"spatialcrime.importing.built_in.{BUILT_IN[known]}").build(known)
            try:
                store.write(city, folder)
            except OSError as error:
                raise InputError(f"{known} could not be made in {home()}: {error.strerror}.") from error
        return folder
    for manifest in (home() / "cities").glob(f"*/{store.MANIFEST}"):
        if manifest.parent.name in (store.folder_name(name), name):
            return manifest.parent
    raise InputError(f'There is no city named "{name}". The cities are: {", ".join(city_names())}.')
