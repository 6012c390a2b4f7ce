"""Running PyMC from a page: the button, the progress bar and the verdict."""

import time

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.engine.diagnostics import agreement, convergence_verdict
from spatialcrime.engine.fit import FAST, PYMC
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.runner import Outcome, Runner, fit_request
from spatialcrime.ui.address import Linked, linked
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job, running_for
from spatialcrime.ui.server import visitor
from spatialcrime.ui.widgets import text
from spatialcrime.views import estimates, sentences
from spatialcrime.views.estimates import rate_ratios

_LATEST = "pymc-job"


def chosen_engine(city: City, question: Question) -> str:
    """PyMC, if it has answered this question and the analyst has switched to it."""
    return PYMC if _switch(city).value and isinstance(_outcome(city, question), Answer) else FAST


def panel(run: Runner, question: Question) -> None:
    city, fast = run.city, run.using(FAST).fit(question)
    job, exact = _job(city, question), _outcome(city, question)
    if not MODELS[question.model].is_bayesian:
        st.caption("This model is not Bayesian, so PyMC has nothing to check.")
    elif job and job.running:
        _progress(job, "page")
    elif isinstance(exact, Answer):
        close = agreement(fast.fit, exact.fit)
        text.paragraph(convergence_verdict(exact.fit.diagnostics), "success")
        text.paragraph(sentences.agreement_verdict(close), "success" if close.is_close else "notice")
        if len(rate_ratios(fast.result)):
            both = estimates.side_by_side({"Fast engine": rate_ratios(fast.result), "PyMC": rate_ratios(exact.result)})
            text.table_with_download(both, "engine comparison", sentences.full_provenance(fast.result))
        st.toggle(
            "Show PyMC’s result on this page",
            _switch(city).value,
            help="The map and tables switch to PyMC’s estimates.",
            **_switch(city).control,
        )
    else:
        if problem := exact or (job and job.failure):
            text.paragraph(str(problem), "notice")
        st.caption(
            "This page uses a fast approximation. PyMC fits the same model by simulation (NUTS) while you keep "
            "working: usually within a minute, and in several for varying coefficients."
        )
        if _switch(city).value and not problem:
            text.notices(["PyMC has not answered this question yet, so the page shows the fast engine’s result."])
        busy = _running_job() is not None
        st.button(
            "Try again" if problem else "Check with PyMC",
            on_click=_start,
            args=(city, question),
            disabled=busy,
            help="Your other run is under way; the sidebar shows it." if busy else "Runs in the background.",
        )


def sidebar_progress() -> None:
    if job := _running_job():
        with st.sidebar.container(border=True):
            _progress(job, "sidebar")


def _switch(city: City) -> Linked[bool]:
    return linked(city, "pymc", [False, True], False)


def _start(city: City, question: Question) -> None:
    """One run at a time for each visitor, so that nobody fills the line."""
    if _running_job() is None:
        cache.forget(city, fit_request(question, PYMC))
        st.session_state[_LATEST] = Job(visitor.identity(), city, [fit_request(question, PYMC)])


def _running_job() -> Job | None:
    """The visitor's own check, also if they started it before a reload."""
    jobs = running_for(visitor.identity())
    return next((job for job in jobs if job.requests == [fit_request(job.requests[0].question, PYMC)]), None)


def _job(city: City, question: Question) -> Job | None:
    st.session_state[_LATEST] = job = _running_job() or st.session_state.get(_LATEST)
    is_same = job and (job.city.fingerprint, job.requests[0].question) == (city.fingerprint, question)
    return job if is_same else None


def _outcome(city: City, question: Question) -> Outcome[Answer] | None:
    """The visitor's latest run outlasts the shared cache, and is put back in it for the page's runner."""
    job, request = _job(city, question), fit_request(question, PYMC)
    return cache.remember(city, request, job.outcomes[request]) if job and job.outcomes else cache.recall(city, request)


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
