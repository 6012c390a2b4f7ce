import pytest

from tests.helpers.pages import open_page


@pytest.fixture
def visit(monkeypatch):
    """Opens a page. Its background work is never started, and there is no menu to link to."""
    monkeypatch.setattr("spatialcrime.ui.jobs.batch.Batch.start", lambda _: None)
    monkeypatch.setattr("spatialcrime.ui.navigation.link", lambda _: None)
    return open_page
