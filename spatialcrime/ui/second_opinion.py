"""Running PyMC from a page: the button, the progress bar and the verdict."""

import threading
import time

import streamlit as st

from spatialcrime.analyses.comparison import agreement
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import Study
from spatialcrime.inference.convergence import verdict
from spatialcrime.models.catalog import MODELS
from spatialcrime.present import estimates, sentences
from spatialcrime.present.answer import Answer, Outcome
from spatialcrime.ui import text
from spatialcrime.ui.jobs import Job

USE_PYMC = "use-pymc"
KEPT_JOBS = 20
_jobs: dict[tuple[str, Question], Job] = {}
_lock = threading.Lock()


def chosen(fast: Answer) -> Answer:
    """PyMC's answer if there is one and the analyst has switched to it."""
    exact = _outcome(fast.study)
    return exact if isinstance(exact, Answer) and st.session_state.get(USE_PYMC) else fast


def panel(fast: Answer) -> None:
    job, exact = _jobs.get(_key(fast.study)), _outcome(fast.study)
    if not MODELS[fast.study.question.model].is_bayesian:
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
        if job:
            text.paragraph(str(exact or job.failure), "notice")
        st.caption(
            "This page uses a fast approximation. PyMC fits the same model by simulation (NUTS) while you keep "
            "working: usually within a minute, and in several for varying coefficients."
        )
        busy = _running_job() is not None
        st.button(
            "Check with PyMC",
            on_click=_start,
            args=(fast.study,),
            disabled=busy,
            help="Another run is under way; the sidebar shows it." if busy else "Runs in the background.",
        )


def sidebar_progress() -> None:
    if job := _running_job():
        with st.sidebar.container(border=True):
            _progress(job, "sidebar")


def _start(study: Study) -> None:
    """One run at a time: a second would slow the first, and the map."""
    with _lock:
        if _running_job() is None:
            _jobs[_key(study)] = Job(study.city, [study.question], "pymc")
            for oldest in list(_jobs)[:-KEPT_JOBS]:
                del _jobs[oldest]


def _running_job() -> Job | None:
    return next((job for job in list(_jobs.values()) if job.running), None)


def _outcome(study: Study) -> Outcome | None:
    job = _jobs.get(_key(study))
    return next(iter(job.outcomes.values()), None) if job else None


def _key(study: Study) -> tuple[str, Question]:
    return study.city.fingerprint, study.question


@st.fragment(run_every=1)
def _progress(job: Job, place: str) -> None:
    if not job.running:
        st.rerun()
    if place == "sidebar":
        text.paragraph(f"PyMC: {job.city.name}", "detail")
    st.progress(min(job.share, 1.0), f"{job.stage} ({time.monotonic() - job.started:.0f} s)")
    st.button("Cancel", key=f"cancel-{place}", on_click=job.cancel)
