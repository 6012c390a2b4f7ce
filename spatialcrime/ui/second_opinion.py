"""Running PyMC from a page: the button, the progress bar and the verdict."""

import time

import streamlit as st

from spatialcrime.analyses.comparison import agreement
from spatialcrime.inference.convergence import verdict
from spatialcrime.present import sentences, tables
from spatialcrime.ui import cache, jobs, text

USE_PYMC = "use-pymc"


def chosen(fast: cache.Answer) -> cache.Answer:
    """PyMC's answer if there is one and the analyst has switched to it."""
    job = jobs.job_for(fast.study)
    return _answer(job) if job and job.fit and st.session_state.get(USE_PYMC) else fast


def panel(fast: cache.Answer) -> None:
    job = jobs.job_for(fast.study)
    if job and job.running:
        _progress(job, "page")
    elif job and job.fit:
        close = agreement(fast.fit, job.fit)
        text.paragraph(verdict(job.fit.diagnostics), "success")
        text.paragraph(sentences.agreement_verdict(close), "success" if close.is_close else "notice")
        if len(fast.ratios):
            both = tables.side_by_side({"Fast engine": fast.ratios, "PyMC": _answer(job).ratios})
            text.table(both)
            text.download(both, "engine comparison", sentences.full_provenance(fast.result))
        st.toggle(
            "Show PyMC’s result on this page",
            key=USE_PYMC,
            help="The map and tables switch to PyMC’s estimates.",
        )
    else:
        if job and job.failure:
            text.paragraph(job.failure, "notice")
        st.caption(
            "This page uses a fast approximation. PyMC fits the same model by simulation (NUTS), usually within a "
            "minute, while you keep working."
        )
        busy = jobs.running_job() is not None
        st.button(
            "Check with PyMC",
            on_click=jobs.start,
            args=(fast.study,),
            disabled=busy,
            help="Another run is under way; the sidebar shows it." if busy else "Runs in the background.",
        )


def sidebar_progress() -> None:
    if job := jobs.running_job():
        with st.sidebar.container(border=True):
            _progress(job, "sidebar")


@st.cache_resource(max_entries=jobs.KEPT_JOBS, show_spinner=False, hash_funcs={jobs.Job: lambda job: job.started})
def _answer(job: jobs.Job) -> cache.Answer:
    assert job.fit
    return cache.answer_from(job.study, job.fit)


@st.fragment(run_every=1)
def _progress(job: jobs.Job, place: str) -> None:
    if not job.running:
        st.rerun()
    if place == "sidebar":
        text.paragraph(f"PyMC: {', '.join(job.study.question.crimes)}, {job.study.city.name}", "detail")
    st.progress(min(job.share, 1.0), f"{job.stage} ({time.monotonic() - job.started:.0f} s)")
    st.button("Cancel", key=f"cancel-{place}", on_click=job.cancel)
