"""Many fits for one page, made in the background while the page fills in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.runner import Request, Task, required
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job, running_for
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text


@dataclass
class Batch:
    """One visitor's. It holds on to its outcomes, which the shared cache may drop."""

    name: str
    city: City
    requests: tuple[Request, ...]
    heavy: bool
    outcomes: dict[Any, Any] = field(default_factory=dict)
    job: Job | None = None

    @property
    def missing(self) -> list[Request]:
        return [request for request in self.requests if request not in self.outcomes]

    @property
    def tally(self) -> str:
        total = len(self.requests)
        return f"{total - len(self.missing)} of {total} fits are done." if total > 1 else ""

    def start(self) -> None:
        if self.missing and not (self.job and self.job.running):
            self.job = Job(visitor.identity(), self.city, self.missing, heavy=self.heavy)

    def rejoin(self) -> None:
        """A reload forgets the batch, while its long run goes on."""
        for job in running_for(visitor.identity()):
            is_same = job.city.fingerprint == self.city.fingerprint and set(self.missing) <= set(job.requests)
            if job.heavy and job.engine == "fast" and is_same:
                self.job = job


def batch(name: str, city: City, requests: Sequence[Request], start: bool = True, heavy: bool = False) -> Batch:
    """What is known so far. Asking for other requests under the same name cancels the earlier ones.

    Work that takes minutes is `heavy`, and waits for other such work. A PyMC task always is.
    """
    wanted, key = tuple(dict.fromkeys(requests)), f"batch-{name}"
    current: Batch | None = st.session_state.get(key)
    if current is None or current.city.fingerprint != city.fingerprint or current.requests != wanted:
        if current and current.job:
            current.job.cancel()
        st.session_state[key] = current = Batch(name, city, wanted, heavy)
    arrived = current.job.outcomes if current.job else {}
    recalled = {request: arrived.get(request) or cache.recall(city, request) for request in current.missing}
    current.outcomes = current.outcomes | {request: outcome for request, outcome in recalled.items() if outcome}
    if current.missing and current.job is None:
        current.rejoin()
    if start and current.job is None:
        current.start()
    return current


def result[Product](city: City, task: Task[Product], button: str = "") -> Product | None:
    """None until it is done, with its progress shown meanwhile. With a `button`, it is heavy and awaits a click."""
    current = batch(f"{task.name}-{task.engine}", city, [task], start=not button, heavy=bool(button))
    if current.missing and current.job is None:
        st.button(button, on_click=current.start)
    progress(current, task.name)
    return None if current.missing else required(current.outcomes[task])


def progress(batch: Batch, doing: str) -> None:
    """Takes up one place in the page whether or not there is anything to show."""
    with st.container(key=f"progress-{batch.name}"):
        if not (batch.job and batch.missing):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if batch.job.failure:
                text.paragraph(f"{batch.job.failure} {batch.tally}", "notice")
                st.button("Resume", key=f"resume-{batch.name}", on_click=batch.start)
            else:
                _follow(batch, batch.job, doing, {"running": True})
                # Outside the fragment, where a click can be lost while the page is being redrawn.
                st.button("Cancel", key=f"cancel-{batch.name}", on_click=batch.job.cancel)


@st.fragment(run_every=0.8)
def _follow(batch: Batch, job: Job, doing: str, whole_page: dict[str, bool]) -> None:
    done, total = len(batch.requests) - len(batch.missing), len(batch.requests)
    st.progress(min((done + job.share) / total, 1.0), f"{job.waiting or doing}. {batch.tally}")
    # In a run of the whole page, starting over at once could keep it from ever reaching its end.
    if whole_page.pop("running", False):
        return
    if not job.running or job.outcomes.keys() - batch.outcomes.keys():
        st.rerun()
