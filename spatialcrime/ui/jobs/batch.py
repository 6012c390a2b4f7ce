"""Requests that are done in the background for one page, which fills in as they finish."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.runner import Request
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job, running_for
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text


@dataclass
class Batch:
    """One visitor's requests under one name. It holds on to their outcomes, which the shared cache may drop."""

    name: str
    city: City
    requests: tuple[Request[Any], ...]
    heavy: bool
    outcomes: dict[Request[Any], Any] = field(default_factory=dict)
    job: Job | None = None

    @classmethod
    def named(cls, name: str, city: City, requests: tuple[Request[Any], ...], heavy: bool) -> Batch:
        """The visitor's batch, as far as it has got. Other requests under the same name cancel the earlier ones."""
        batch: Batch | None = st.session_state.get(key := f"batch-{name}")
        if batch is None or batch.city.fingerprint != city.fingerprint or batch.requests != requests:
            if batch and batch.job:
                batch.job.cancel()
            st.session_state[key] = batch = cls(name, city, requests, heavy)
        arrived = batch.job.outcomes if batch.job else {}
        found = {request: arrived.get(request, cache.recall(city, request)) for request in batch.missing}
        batch.outcomes = batch.outcomes | {request: own for request, own in found.items() if own is not None}
        if batch.missing and batch.job is None:
            batch._rejoin()
        return batch

    @property
    def missing(self) -> list[Request[Any]]:
        return [request for request in self.requests if request not in self.outcomes]

    @property
    def tally(self) -> str:
        total = len(self.requests)
        return f"{total - len(self.missing)} of {total} fits are done." if total > 1 else ""

    def start(self) -> None:
        if self.missing and not (self.job and self.job.running):
            self.job = Job(visitor.identity(), self.city, self.missing, self.heavy)

    def try_again(self) -> None:
        for request in self.requests:
            cache.forget(self.city, request)
        self.outcomes = {}
        self.start()

    def show_progress(self, doing: str) -> None:
        """Takes up one place in the page whether or not there is anything to show."""
        with st.container(key=f"progress-{self.name}"):
            if not (self.job and self.missing):
                return
            with st.container(horizontal=True, vertical_alignment="center"):
                if self.job.failure:
                    text.paragraph(f"{self.job.failure} {self.tally}", "notice")
                    st.button("Resume", key=f"resume-{self.name}", on_click=self.start)
                else:
                    _follow(self, self.job, doing, {"running": True})
                    # Outside the fragment, where a click can be lost while the page is being redrawn.
                    st.button("Cancel", key=f"cancel-{self.name}", on_click=self.job.cancel)

    def _rejoin(self) -> None:
        """A reload forgets the batch, while its long run goes on."""
        for job in running_for(visitor.identity()):
            if job.heavy and job.city.fingerprint == self.city.fingerprint and set(self.missing) <= set(job.requests):
                self.job = job


@st.fragment(run_every=0.8)
def _follow(batch: Batch, job: Job, doing: str, whole_page: dict[str, bool]) -> None:
    done, total = len(batch.requests) - len(batch.missing), len(batch.requests)
    st.progress(min((done + job.share) / total, 1.0), f"{job.waiting or doing}. {batch.tally}")
    # In a run of the whole page, starting over at once could keep it from ever reaching its end.
    if whole_page.pop("running", False):
        return
    if not job.running or job.outcomes.keys() - batch.outcomes.keys():
        st.rerun()
