"""What the server sends to the browser, shown or not."""

import re

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from spatialcrime import import_city
from tests.helpers.dashboard import Dashboard, needs_chromium
from tests.helpers.twins import Twins

pytestmark = needs_chromium
# Of controls and downloads, which follow the city's content hash and the visitor.
HASHES = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}")


def sent(browser, url, sources):
    """The last version of each element of the pages that show counts by place, and the maps' boundaries."""
    import_city("Traffic", sources)
    found = {}
    for page, last in {
        "": "The details",
        "spots": "PAI",
        "districts": "Download this sheet",
        "cities": "Measures",
    }.items():
        dashboard, frames, answers = Dashboard(browser, url), [], []
        dashboard.page.on("websocket", lambda socket, frames=frames: socket.on("framereceived", frames.append))
        dashboard.page.on("response", answers.append)
        dashboard.open(page, city="Traffic", crime="All crime", by="quarter").page.get_by_text(last).first.wait_for()
        if not page:
            dashboard.map.get_by_text("Hot spot").wait_for()
        dashboard.settle()
        found |= {(page, "areas"): [answer.body() for answer in answers if answer.url.endswith(".json")][:1]}
        dashboard.page.close()
        for message in map(ForwardMsg.FromString, frames):
            if message.delta.new_element.WhichOneof("type") not in (None, "progress"):
                found[page, *message.metadata.delta_path] = HASHES.sub("", str(message.delta.new_element))
    return found


def test_moving_sensitive_records_within_their_bands_changes_nothing_that_reaches_the_browser(browser, url, town):
    twins = Twins(town)
    first, second = (sent(browser, url, twins.sources(twin)) for twin in (0, 1))
    assert sum("a range in" in str(element) for element in first.values()) >= 2
    assert [key for key in first | second if first.get(key) != second.get(key)] == []
