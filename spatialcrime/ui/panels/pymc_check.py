"""Running PyMC from a page: the button, the progress bar and the verdict."""

import time

import streamlit as st

from spatialcrime.engine.comparison import agreement
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.pymc.convergence import verdict
from spatialcrime.question.model_data import ModelData
from spatialcrime.results.answer import Answer
from spatialcrime.runner import Outcome
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job, running_for
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text
from spatialcrime.views import estimates, sentences

USE_PYMC, _LATEST = "use-pymc", "pymc-job"


def chosen(fast: Answer) -> Answer:
    """PyMC's answer if there is one and the analyst has switched to it."""
    exact = _outcome(fast.data)
    return exact if isinstance(exact, Answer) and st.session_state.get(USE_PYMC) else fast


def panel(fast: Answer) -> None:
    job, exact = _job(fast.data), _outcome(fast.data)
    if not MODELS[fast.data.question.model].is_bayesian:
        st.caption("This model is not Bayesian, so PyMC has nothing to check.")
    elif job and job.running:
        _progress(job, "page")
    elif isinstance(exact, Answer):
        close = agreement(fast.fit, exact.fit)
        text.paragraph(verdict(exact.fit.diagnostics), "success")
        text.paragraph(sentences.agreement_verdict(close), "success" if close.is_close else "notice")
        if len(fast.ratios):
            both = estimates.side_by_side({"Fast engine": fast.ratios, "PyMC": exact.ratios})
            text.table_with_download(both, "engine comparison", sentences.full_provenance(fast.result))
        st.toggle(
            "Show PyMC’s result on this page",
            key=USE_PYMC,
            help="The map and tables switch to PyMC’s estimates.",
        )
    else:
        if problem := exact or (job and job.failure):
            text.paragraph(str(problem), "notice")
        st.caption(
            "This page uses a fast approximation. PyMC fits the same model by simulation (NUTS) while you keep "
            "working: usually within a minute, and in several for varying coefficients."
        )
        busy = _running_job() is not None
        st.button(
            "Check with PyMC",
            on_click=_start,
            args=(fast.data,),
            disabled=busy,
            help="Your other run is under way; the sidebar shows it." if busy else "Runs in the background.",
        )


def sidebar_progress() -> None:
    if job := _running_job():
        with st.sidebar.container(border=True):
            _progress(job, "sidebar")


def _start(data: ModelData) -> None:
    """One run at a time for each visitor, so that nobody fills the line."""
    if _running_job() is None:
        st.session_state[_LATEST] = Job(visitor.identity(), data.city, [data.question], "pymc")


def _running_job() -> Job | None:
    """The visitor's own, also if they started it before a reload."""
    return next((job for job in running_for(visitor.identity()) if job.engine == "pymc"), None)


def _job(data: ModelData) -> Job | None:
    st.session_state[_LATEST] = job = _running_job() or st.session_state.get(_LATEST)
    is_same = job and (job.city.fingerprint, job.requests) == (data.city.fingerprint, [data.question])
    return job if is_same else None


def _outcome(data: ModelData) -> Outcome | None:
    """The visitor's latest run outlasts the shared cache."""
    job = _job(data)
    return (job.outcomes.get(data.question) if job else None) or cache.recall(data.city, data.question, "pymc")


def _progress(job: Job, place: str) -> None:
    if place == "sidebar":
        text.paragraph(f"PyMC: {job.city.name}", "detail")
    _follow(job)
    st.button("Cancel", key=f"cancel-{place}", on_click=job.cancel)


@st.fragment(run_every=1)
def _follow(job: Job) -> None:
    if not job.running:
        st.rerun()
    st.progress(min(job.share, 1.0), job.waiting or f"{job.stage} ({time.monotonic() - job.started:.0f} s)")
