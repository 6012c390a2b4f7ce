"""Reading a form's files into a draft, asking what is unclear, and showing it for confirmation before it is stored."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from spatialcrime.city.catalog import city_names
from spatialcrime.city.groups import CHECKED
from spatialcrime.errors import AmbiguityError, SpatialCrimeError
from spatialcrime.files import scratch_folder
from spatialcrime.importing.downloads.web import StatusCallback
from spatialcrime.importing.incidents.adding import Draft
from spatialcrime.importing.incidents.reading import Reading
from spatialcrime.importing.sources import OFFENSES, REPORTS, Sources
from spatialcrime.ui.city_forms import check_panel, city_actions, sensitive_review
from spatialcrime.ui.city_forms.labels import LABELS, SAY_MORE, SECTIONS, with_controls
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.map_widget import show_map
from spatialcrime.views.city import data_check, sensitive, summary

Drafting = Callable[[Sources, StatusCallback], Draft]
# With this share of rows repeating a report number, offenses and reports give different totals.
SHARED_NUMBERS = 0.002
NEW = "new"
_QUESTIONS = {
    "date_order": "Which comes first in these dates?",
    "date": "Which column is the date?",
    "type": "Which column is the crime type?",
    "id": "Which column identifies an area?",
    "report": "Which column is the report number?",
    "crs": "Which coordinate system are they in?",
    "census": "Which place do you mean?",
}
_TYPED = {
    "type_name": ("Shooting", "For a file without a column of crime types."),
    "date": ("", "Its heading, if it was not recognized."),
    "crs": ("EPSG:2263", "For coordinates that are not longitude and latitude."),
    "timezone": ("America/Chicago", "Times in UTC are turned into this local time."),
    "x": ("", "Its heading, if it was not recognized."),
    "y": ("", "Its heading, if it was not recognized."),
    "period": ("year", "For a table with a row per area and period."),
}
# The result would otherwise be off the bottom of a laptop's screen.
_SCROLL = """<script data-reading="ID">
setTimeout(() => document.querySelector(".st-key-read").scrollIntoView(), 400)
</script>"""
_COUNTS = {OFFENSES: "Offenses: every row", REPORTS: "Reports: each once, by its most serious offense"}


@dataclass
class _Review:
    """One form's, for as long as its files and fields stay the same."""

    subject: object
    answers: dict[str, Any] = field(default_factory=dict)
    outcome: Draft | SpatialCrimeError | None = None
    due: bool = False
    reading_id: str = ""
    base: str = ""

    def answer(self, **answers: Any) -> None:
        self.answers, self.due = self.answers | answers, True


def unused_name(name: str) -> str:
    """A free name, so that one click never replaces a city."""
    taken = {other.casefold() for other in city_names()}
    return next(option for n in count(1) if (option := name if n == 1 else f"{name} {n}").casefold() not in taken)


def plain_file_name(uploaded: str) -> str:
    """One that names an ordinary file inside its folder, on any system."""
    name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", re.split(r"[/\\]", uploaded)[-1])
    name = name.encode(errors="replace")[-120:].decode(errors="ignore").strip(". ") or "upload"
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", name) else name


def show(
    form: str, name: str, options: dict[str, Any], drafting: Drafting, ready: Draft | None = None, base: str = ""
) -> None:
    """A draft that is `ready` is shown without reading anything. `base` is the fingerprint of the city to update."""
    subject, reviews = (city_actions.form_key(form), name, repr(options)), st.session_state.setdefault("reviews", {})
    review: _Review | None = reviews.get(form == NEW)
    if review is None or review.subject != subject:
        review = reviews[form == NEW] = _Review(subject)
    with st.container():
        if review.outcome and review.base != base and not ready:
            review.due = True
            text.notices([f"{name} was changed meanwhile, so the update was worked out again. Check it, and save it."])
    review.base = base
    if ready:
        review.outcome, review.reading_id = ready, uuid4().hex
    tip = "Shows what was found, for you to check. Nothing is stored yet."
    clicked = st.button("Read the files", help=tip, type="secondary" if review.outcome else "primary", key="read")
    with st.container():
        if clicked or review.due:
            review.due, review.outcome, review.reading_id = False, None, uuid4().hex
            review.outcome = _read(options | review.answers, drafting)
    if isinstance(review.outcome, Draft):
        _confirm(review, review.outcome, form)
    elif review.outcome:
        _ask(review, review.outcome)
    # Last, since the page has to be long enough to scroll that far.
    if clicked or ready:
        st.html(_SCROLL.replace("ID", review.reading_id), unsafe_allow_javascript=True)


def _read(options: dict[str, Any], drafting: Drafting) -> Draft | SpatialCrimeError:
    """Uploads touch the disk only while they are read."""
    with scratch_folder() as folder, city_actions.working() as report:

        def saved(value: Any) -> Any:
            if not isinstance(value, UploadedFile):
                return list(map(saved, value)) if isinstance(value, list) else value
            (own := folder / uuid4().hex).mkdir()
            (path := own / plain_file_name(value.name)).write_bytes(value.getbuffer())
            return path

        try:
            return drafting(Sources(**{name: saved(value) for name, value in options.items()}), report)
        except SpatialCrimeError as error:
            return error.with_traceback(None)


def _ask(review: _Review, error: SpatialCrimeError) -> None:
    choices = error.choices if isinstance(error, AmbiguityError) else {}
    option = error.options[0] if choices else ""
    text.paragraph(with_controls(error, option), "notice")
    if choices:
        key = f"answer-{review.reading_id}"

        def reply() -> None:
            value = st.session_state[key]
            review.answer(**{option: [*review.answers.get("id", []), value] if option == "id" else value})

        tip = "The files are read again with your answer."
        st.selectbox(_QUESTIONS[option], list(choices), None, choices.__getitem__, key, tip, on_change=reply, width=600)
    _typed_answers(review, any(SECTIONS.get(other) == SAY_MORE for other in error.options if other != option))


def _typed_answers(review: _Review, expanded: bool = False) -> None:
    with st.expander(SAY_MORE, expanded), st.form(f"typed-{review.reading_id}", border=False):
        columns = st.columns(3)
        typed = {
            option: columns[number % 3].text_input(
                LABELS[option], review.answers.get(option), placeholder=example, help=tip
            )
            or None
            for number, (option, (example, tip)) in enumerate(_TYPED.items())
        }
        tip = "The heading of the column that identifies an area. If files differ, list each, with commas."
        ids = columns[1].text_input(LABELS["id"], ", ".join(review.answers.get("id", [])), help=tip)
        tip = "Otherwise a file’s own area column wins, where it matches the boundaries."
        by_point = st.checkbox(LABELS["place"], bool(review.answers.get("place")), help=tip)
        if st.form_submit_button("Read them again"):
            names = [part.strip() for part in ids.split(",") if part.strip()]
            review.answer(**typed, id=names, place="coordinates" if by_point else None)
            st.rerun()


def _confirm(review: _Review, draft: Draft, form: str) -> None:
    city, is_new = draft.city, form == NEW
    text.paragraph(summary.tally_sentence(city), "verdict")
    text.paragraph(f"{draft.changes} {summary.reach(city)}".strip())
    _deletions(review, draft)
    map_column, columns_column = st.columns(2, gap="large")
    with map_column:
        show_map(city, "preview", data_check.preview(city), 420)
    with columns_column:
        if draft.readings:
            shared = max(reading.shared_numbers for reading in draft.readings)
            _columns(review, replace(draft.readings[0], shared_numbers=shared), city.mapping)
        replaces = is_new and unused_name(city.name) != city.name
        if replaces:
            text.notices([f"A city called {city.name} is stored already, and will be replaced."])
        is_checked = True
        if doubts := sensitive.unrecognized(city):
            text.notices(doubts)
            tip = "Mark any under Sensitive records, below."
            is_checked = st.checkbox(
                "None of these names is a sensitive offense", key=f"sure-{review.reading_id}", help=tip
            )
            city = replace(city, mapping=city.mapping | {CHECKED: True})
        label = "Replace it" if replaces else "Save the city" if is_new else "Save the update"
        # A click on an earlier reading's button does not save this one.
        if st.button(label, f"save-{review.reading_id}", type="primary", disabled=not is_checked):
            with text.plain_errors():
                reach = summary.reach(city) or "Open the Risk map to see it."
                city_actions.save(city, f"Stored {city.name}. {draft.changes} {reach}", show_check=True, form=form)
    _typed_answers(review)
    if city.crime_types:
        sensitive_review.show(draft, review.reading_id, review.answers, review.answer)

    def exclude(points: list[str]) -> None:
        review.answer(exclude=points)
        st.rerun()

    st.subheader("Data check", anchor=False)
    check_panel.show(city, exclude)


def _deletions(review: _Review, draft: Draft) -> None:
    if draft.deleted is not None:
        text.notices([data_check.ABOUT_DELETIONS])
        with st.expander("The records to be taken out"):
            text.table(data_check.deletions(draft.city, draft.deleted))
    if draft.deleted is not None or review.answers.get("keep_missing"):
        key = f"keep-{review.reading_id}"
        st.checkbox(
            "Keep the records that these files lack",
            review.answers.get("keep_missing", False),
            key,
            "For an export that was filtered in a way that cannot be seen from its rows.",
            lambda: review.answer(keep_missing=st.session_state[key]),
        )


def _columns(review: _Review, reading: Reading, mapping: dict[str, Any]) -> None:
    found = reading.found

    def control(widget: Callable[..., Any], label: str, option: str, *arguments: Any, **options: Any) -> None:
        key = f"{option}-{review.reading_id}"
        widget(
            label, *arguments, key=key, on_change=lambda: review.answer(**{option: st.session_state[key]}), **options
        )

    def column(label: str, option: str, guess: str | None, tip: str, first: list[str], absent: str = "None") -> None:
        choices = list(dict.fromkeys([*filter(None, [guess]), *first, *reading.columns]))
        control(st.selectbox, label, option, choices, 0 if guess else None, help=tip, placeholder=absent)

    text.paragraph(f"Check the columns of {reading.name}. Changing one reads the files again.", "label")
    left, right = st.columns(2)
    with left:
        tip = "The date occurred is the default. Choose the date reported to match totals that are kept by it."
        column(
            "Date", "date", next(iter(found.dates), None), tip, found.other_dates, ", ".join(found.date_parts) or "None"
        )
        column("Report number", "report", found.report_id, "It tells a repeat in another file from a new record.", [])
    with right:
        column(
            "Crime type",
            "type",
            None if mapping.get("type_name") else found.type,
            "The offense’s name.",
            [],
            mapping.get("type_name") or "None",
        )
        tip = "Yes-or-no columns such as Domestic. Flagged incidents are sensitive."
        control(st.multiselect, "Sensitive flags", "flag", reading.columns, found.flags, help=tip, placeholder="None")
    if reading.shared_numbers >= SHARED_NUMBERS or mapping.get("count") == REPORTS:
        position = int(mapping.get("count") == REPORTS)
        control(
            st.radio,
            "Some rows share a report number. Which do your totals count?",
            "count",
            list(_COUNTS),
            position,
            _COUNTS.__getitem__,
            help="One report can list several offenses. Choose what makes the totals match your own.",
        )
    text.bullets(
        [
            note
            for note in reading.notes
            if note.startswith(("Coordinates", "Areas", "Districts", "Dates", "Some times"))
        ],
        "detail",
    )
