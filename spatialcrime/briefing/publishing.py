"""Writing a briefing or a packet of pages to disk, as a scheduled job does."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from spatialcrime import audit
from spatialcrime.analyses.declaration import DistrictsLayer, Engine
from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.report import FORMATS, file_name, render
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import command_layer, district_layers
from spatialcrime.engine.fit import FAST, Progress
from spatialcrime.errors import InputError, SpatialCrimeError
from spatialcrime.options import Option
from spatialcrime.question.crimes import current_crimes, shared_spans
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.text import day, plural
from spatialcrime.views.view import Recipe

RETIRED_DAYS = 180
EACH, PINS_FILE = "each", "pinned-views.pdf"


@dataclass(frozen=True)
class ReportOptions:
    """Each is the option of `spatialcrime report` with the same name."""

    engine: Engine = FAST
    pins: Annotated[bool, Option("the city's pinned views, in place of a question")] = False
    district: Annotated[str | None, Option("its one page; with each, the output is a folder", f"NAME|{EACH}")] = None
    layer: DistrictsLayer = None
    refresh: Annotated[bool, Option("first recalculate the pins from today's data, and write them too")] = False
    max_age: Annotated[int | None, Option("write nothing if the data end longer ago", "DAYS", parse=int)] = None
    each_crime: Annotated[bool, Option("the standard briefing's parts for each crime in turn")] = False
    studies: Annotated[bool, Option("close the standard briefing with the factors and the commuting test")] = False


def write_report(
    city: City, question: Question, out: Path, options: ReportOptions, progress: Progress | None = None
) -> dict[str, Any]:
    """The standard briefing on the question, the city's pins, or districts' pages."""
    is_each, run = (options.district or "").casefold() == EACH, Runner(city, options.engine, progress)
    _check_destination(out, is_each)
    watched = question
    if options.district and not question.crimes:
        question = replace(question, crimes=current_crimes(city))
        # One crime's feed may have broken while the others go on.
        watched = replace(question, crimes=current_crimes(city, RETIRED_DAYS))
    is_pins = not options.district and (options.pins or (options.refresh and not question.crimes))
    if options.max_age is not None:
        asked = (
            [pin.view.recipe.question for pin in pins.read(city) if pin.view]
            if is_pins
            else [replace(watched, crimes=(label,)) for label in watched.crimes]
        )
        _check_age(city, asked, options.max_age)
    failures = _refresh_pins(run) if options.refresh else []
    if is_each:
        return _write_packet(run, question, out, options, failures)
    if options.district:
        handout = district_pages(run, question, options.layer, [options.district])
    elif is_pins:
        handout = pinned(city)
    elif out.suffix.lower() == ".png":
        handout = Handout(city, [make_view(run, Recipe("risk", question, engine=run.engine))])
    else:
        handout = standard_briefing(run, question, options.each_crime, options.studies)
    written = _write(handout, render(handout, out.suffix.lower()), out)
    _check_refreshed(failures)
    return written


def district_pages(run: Runner, question: Question, layer: str | None, names: Iterable[str]) -> Handout:
    recipes = (Recipe("district", question, {"layer": layer, "district": name}) for name in names)
    return Handout(run.city, [make_view(run, recipe) for recipe in recipes])


def _write_packet(
    run: Runner, question: Question, folder: Path, options: ReportOptions, failures: list[str]
) -> dict[str, Any]:
    """A file for each district, and one of any pins that are asked for. A pin that fails costs no district its page."""
    city, layer = run.city, command_layer(run.city, options.layer)
    files: dict[str, tuple[Handout, Future[bytes]]] = {}
    # Pages are drawn, compressed and typeset while the next are worked out.
    with ThreadPoolExecutor(3) as threads:
        for number, district in enumerate(district_layers(city)[layer]["name"], 1):
            page, name = district_pages(run, question, layer, [district]), file_name(district, suffix=".pdf")
            name = file_name(district, str(number), suffix=".pdf") if name in (*files, PINS_FILE, ".pdf") else name
            files[name] = page, threads.submit(render, page, ".pdf")
        if options.pins or options.refresh:
            found = pins.read(city)
            failures = failures or [f"Pin {n}: {pin.obstacle}" for n, pin in enumerate(found, 1) if pin.obstacle]
            if shown := [pin.view for pin in found if pin.view and not pin.obstacle]:
                files[PINS_FILE] = (page := Handout(city, shown)), threads.submit(render, page, ".pdf")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} could not be made: {error.strerror}.") from error
    written = [_write(own, content.result(), folder / name) for name, (own, content) in files.items()]
    _check_refreshed(failures)
    return written[0] | {
        "file": str(folder),
        "files": [own["file"] for own in written],
        "views": [view for own in written for view in own["views"]],
    }


def _check_destination(out: Path, is_folder: bool) -> None:
    if is_folder and out.suffix.lower() in FORMATS:
        raise InputError(f"Every district has a file of its own, so name a folder in place of {out.name}.")
    if not is_folder and out.suffix.lower() not in FORMATS:
        raise InputError(f"The name {out.name} must end in one of: {', '.join(FORMATS)}.")
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent} to write {out.name} in.")


def _check_age(city: City, questions: Iterable[Question], most_days: int) -> None:
    for question in questions:
        selection = name_selection(city, question).selection
        if not (spans := shared_spans(city, selection)):
            raise InputError(f"The record of {selection} has no dates, so its age is unknown.", "max_age")
        if (days := (date.today() - spans[-1][1]).days) > most_days:
            raise InputError(
                f"The data are stale, so nothing was written. {city.name}’s record of {selection} ends on "
                f"{day(spans[-1][1])}: {plural(days, 'day')} ago, where the limit is {most_days:,}. Update the city, "
                "or name only the crimes whose records go on."
            )


def _refresh_pins(run: Runner) -> list[str]:
    """Returns why any could not be."""
    failures = []
    for number, pin in enumerate(pins.read(run.city), 1):
        try:
            if pin.view is None:
                raise InputError(pin.obstacle)
            if pin.news or pin.obstacle or pin.view.made != date.today():
                pins.refresh(run.city, pin.key, make_view(run, pin.view.recipe))
        except SpatialCrimeError as error:
            failures.append(f"Pin {number}: {error}")
    return failures


def _check_refreshed(failures: list[str]) -> None:
    if failures:
        raise InputError(f"The rest was written, but not every pin is up to date. {' '.join(failures)}")


def _write(handout: Handout, content: bytes, out: Path) -> dict[str, Any]:
    city = handout.city
    try:
        with audit.logged(
            "export", city.name, file=out.absolute(), views=[view.dated_source for view in handout.views]
        ):
            out.write_bytes(content)
    except OSError as error:
        raise InputError(f"{out} could not be written: {error.strerror}. Close it if it is open.") from error
    views = [{"title": view.title, "headline": view.headline, "provenance": view.source} for view in handout.views]
    return {"file": str(out), "simulated": city.simulated, "views": views, "left_out": list(handout.omissions)}


def pinned(city: City) -> Handout:
    found = pins.read(city)
    if not found:
        raise InputError(f"{city.name} has no pinned views. Pin some in the dashboard, or ask about a crime.")
    for number, pin in enumerate(found, 1):
        if pin.obstacle:
            raise InputError(f"Pin {number} on the Briefing page cannot be handed out. {pin.obstacle}")
    return Handout(city, [pin.view for pin in found if pin.view])
