"""The queue, with real worker processes."""

import time

import pytest
from streamlit.testing.v1 import AppTest

from spatialcrime import Question, import_city
from spatialcrime.ui.jobs.job import CANCELED, Job, running_for
from spatialcrime.ui.jobs.queue import JobQueue, Ticket
from spatialcrime.ui.jobs.workers import CRASHED
from spatialcrime.ui.server import visitor
from tests.helpers import tasks


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def start(town, monkeypatch):
    """Starts a job whose tasks each end once the file of that name exists."""
    monkeypatch.setattr("spatialcrime.ui.jobs.job.QUEUE", JobQueue(1, 1, 1000))
    city, started = import_city("Queue town", town.sources()), []

    def start(*files, work=tasks.wait_for_file, engine="fast"):
        requests = [work(Question(city.name), town.folder / file, engine) for file in files]
        started.append(job := Job(f"visitor {len(started)}", city, requests))
        return job

    yield start
    for job in started:
        job.cancel()


def test_heavy_runs_wait_for_each_other_and_quick_ones_pass_them(start, town):
    first, second, third, same = (start(name, engine="pymc") for name in "abcc")
    quick = start("areas.geojson")
    until(lambda: first.stage == "Waiting" and not quick.running)
    assert quick.outcomes
    assert [job.waiting.partition(": ")[2] for job in (first, second, third)] == [
        "",
        "number 1 in line",
        "number 2 in line",
    ]
    second.cancel()
    assert third.waiting.endswith("number 1 in line")
    assert running_for(first.owner) == [first]

    town.write("", "c")
    first.cancel()
    until(lambda: not same.running)
    assert [job.failure for job in (first, second, third, same)] == [CANCELED, CANCELED, None, None]
    assert same.outcomes == third.outcomes != {}, "the same process id, since it was worked out once"


def test_quick_jobs_take_turns_in_one_process_and_give_each_outcome_at_once(start, town):
    long = start("d", "e")
    until(lambda: long.stage == "Waiting")
    short = start("areas.geojson")
    assert short.waiting.endswith("number 1 in line")
    town.write("", "d")
    until(lambda: not short.running and long.outcomes)
    assert (long.running, list(long.outcomes)) == (True, long.requests[:1])
    town.write("", "e")
    until(lambda: not long.running)
    assert len({*long.outcomes.values(), *short.outcomes.values()}) == 1

    crashed, after = start("f", work=tasks.crash), start("incidents0.csv")
    until(lambda: not after.running)
    assert (crashed.failure, after.failure) == (CRASHED, None)


def test_a_page_shows_its_place_in_line_and_finds_its_long_run_after_a_reload(start, town, monkeypatch):
    def page(city, request):
        from spatialcrime.ui.jobs.page_runner import PageRunner

        PageRunner(city).when_ready(request, button="Train")

    monkeypatch.setattr(visitor, "identity", lambda: "one browser")
    ahead = start("never", engine="pymc")
    arguments = ahead.city, tasks.wait_for_file(ahead.requests[0].question, town.folder / "never")
    AppTest.from_function(page, args=arguments, default_timeout=60).run().button[0].click().run()
    reloaded = AppTest.from_function(page, args=arguments, default_timeout=60).run()
    assert "number 1 in line" in reloaded.get("progress")[0].proto.text
    assert "canceled" in reloaded.button(key="cancel-Training-fast").click().run().get("html")[0].proto.body
    assert ahead.running


def test_quick_work_that_turns_out_slow_lets_others_in_up_to_a_limit():
    queue, tickets = JobQueue(1, 1, quick_seconds=-1), [Ticket(heavy=False) for _ in range(3)]
    with queue.turn(tickets[0]), queue.turn(tickets[1]):
        queue.join(tickets[2])
        assert queue.place(tickets[2]) == 1
    assert queue.place(tickets[2]) == 0
