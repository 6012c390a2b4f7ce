"""Many fits for one page, made in the background while the page fills in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import City
from spatialcrime.present.answer import Outcome
from spatialcrime.ui import cache, text
from spatialcrime.ui.jobs import Job

MOST_AT_ONCE = 4
_running: list[Job] = []


@dataclass
class Batch:
    """One visitor's. It holds on to its outcomes, which the shared cache may drop."""

    name: str
    city: City
    questions: tuple[Question, ...]
    outcomes: dict[Question, Outcome] = field(default_factory=dict)
    job: Job | None = None

    @property
    def missing(self) -> list[Question]:
        return [question for question in self.questions if question not in self.outcomes]

    def start(self) -> None:
        if self.missing and not (self.job and self.job.running):
            self.job = Job(self.city, self.missing, keep=partial(cache.remember, self.city))
            _running[:] = [*(job for job in _running if job.running), self.job]
            for oldest in _running[:-MOST_AT_ONCE]:
                oldest.cancel()


def batch(name: str, city: City, questions: Sequence[Question], start: bool = True) -> Batch:
    """What is known so far. Asking for other questions under the same name cancels the earlier ones."""
    wanted, key = tuple(dict.fromkeys(questions)), f"batch-{name}"
    current: Batch | None = st.session_state.get(key)
    if current is None or current.city is not city or current.questions != wanted:
        if current and current.job:
            current.job.cancel()
        st.session_state[key] = current = Batch(name, city, wanted)
    arrived = current.job.outcomes if current.job else {}
    recalled = {question: arrived.get(question) or cache.recall(city, question) for question in current.missing}
    current.outcomes = current.outcomes | {question: outcome for question, outcome in recalled.items() if outcome}
    if start and current.job is None:
        current.start()
    return current


def progress(batch: Batch, doing: str) -> None:
    """Takes up one place in the page whether or not there is anything to show."""
    with st.container(key=f"progress-{batch.name}"):
        if not (batch.job and batch.missing):
            return
        if batch.job.failure:
            with st.container(horizontal=True, vertical_alignment="center"):
                done = len(batch.questions) - len(batch.missing)
                text.paragraph(f"{batch.job.failure} {done} of {len(batch.questions)} fits are done.", "notice")
                st.button("Resume", key=f"resume-{batch.name}", on_click=batch.start)
        else:
            _follow(batch, batch.job, doing, {"running": True})


@st.fragment(run_every=0.8)
def _follow(batch: Batch, job: Job, doing: str, whole_page: dict[str, bool]) -> None:
    done, total = len(batch.questions) - len(batch.missing), len(batch.questions)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min((done + job.share) / total, 1.0), f"{doing}: {done} of {total} done")
        st.button("Cancel", key=f"cancel-{batch.name}", on_click=job.cancel)
    # In a run of the whole page, starting over at once could keep it from ever reaching its end.
    if whole_page.pop("running", False):
        return
    if not job.running or job.outcomes.keys() - batch.outcomes.keys():
        st.rerun()
