import os
import sys
from functools import cache

import pytest
from threadpoolctl import threadpool_limits

from spatialcrime import import_city
from spatialcrime.importing.built_in.demo import SEED, simulate
from spatialcrime.paths import DASHBOARD
from tests.helpers.dashboard import Dashboard, chromium, serve
from tests.helpers.shared import REAL_CITIES, SHARED
from tests.helpers.town import Town


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where CI has the shared folder, a test that skips has lost its data, and fails."""
    report = yield
    if report.skipped and os.getenv("CI") and SHARED.is_dir():
        report.outcome, report.longrepr = "failed", f"It may not skip here. {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test touches the user's own cities."""
    os.environ["SPATIALCRIME_HOME"] = str(folder := tmp_path_factory.mktemp("home"))
    return folder


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tests run side by side, and BLAS threads that wait for a core take many times as long."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIALCRIME_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def town(tmp_path):
    return Town(tmp_path)


@pytest.fixture(scope="session")
def demo():
    """The city and its true means."""
    return simulate("Demo City", SEED)


@pytest.fixture(scope="session")
def real_city(home):
    return cache(lambda name: import_city(name, REAL_CITIES[name]))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def url(home):
    with serve([sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"], DASHBOARD) as url:
        yield url


@pytest.fixture
def dashboard(browser, url):
    dashboard = Dashboard(browser, url)
    yield dashboard
    assert dashboard.page.get_by_test_id("stException").count() == 0
    dashboard.page.close()
    assert dashboard.outside_requests() == []
    assert dashboard.errors == []
