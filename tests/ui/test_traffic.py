"""What the server sends to the browser, shown or not."""

import re

from spatialcrime import Question, import_city
from spatialcrime.analyses.backtest.scoring import run_backtest
from spatialcrime.ui.jobs import cache
from spatialcrime.views.view import boundaries_of
from tests.helpers.twins import Twins

# Of controls and downloads, which follow the city's content hash and the visitor.
HASHES = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}")


def sent(visit, sources):
    """Every element of the pages that show counts by place, and the maps' boundaries."""
    import_city("Traffic", sources)
    city, backtest = cache.open_city("Traffic"), run_backtest(Question("Traffic", "All crime", by="quarter"))
    cache.remember(city, backtest, backtest.outcome(city))
    found = {"boundaries": boundaries_of(city).geometry}
    for name in ("risk_map", "spots", "districts", "cities"):
        page = visit(name, city="Traffic", crime="All crime", by="quarter")
        found |= {
            (name, n): HASHES.sub("", str(element.proto)) for n, element in enumerate([*page.main, *page.sidebar])
        }
    return found


def test_moving_sensitive_records_within_their_bands_changes_nothing_that_reaches_the_browser(visit, town):
    twins = Twins(town)
    first, second = (sent(visit, twins.sources(twin)) for twin in (0, 1))
    for words, fewest in {"a range in": 2, "areaMap.paint": 6, "PAI": 1, "hot spot": 2}.items():
        assert sum(words in element for element in first.values()) >= fewest, words
    assert [key for key in first | second if first.get(key) != second.get(key)] == []
