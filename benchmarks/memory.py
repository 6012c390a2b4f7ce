"""The server's memory and files over 500 different questions, each from a new visitor. It reads Linux's /proc.

python -m benchmarks.memory [QUESTIONS]
"""

import os
import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from spatialcrime import import_city
from tests.helpers.dashboard import server_process
from tests.helpers.shared import REAL_CITIES

CRIMES = ["Assault", "Burglary"]
FIRST_DAYS = {"DC": date(2019, 1, 1), "Chicago": date(2012, 1, 1), "Demo City": date(2020, 1, 1)}


def questions(count):
    """Each has its own dates."""
    choice = random.Random(1).choice
    for number in range(count):
        city = choice(list(FIRST_DAYS))
        yield {
            "city": city,
            "crime": choice(CRIMES),
            "from": FIRST_DAYS[city] + timedelta(number),
            "to": FIRST_DAYS[city] + timedelta(number + 1200),
            "model": choice(["leroux", "bym", "besag"]),
        }


def open_risk_map(url, question):
    """As a browser asks for it."""
    request, page = BackMsg(), ""
    request.rerun_script.query_string = urlencode(question)
    with connect(f"ws{url[4:]}/_stcore/stream", max_size=None, proxy=None) as stream:
        stream.send(request.SerializeToString())
        for message in map(ForwardMsg.FromString, stream):
            page += message.delta.new_element.html.body
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                break
    assert 'class="sc-headline"' in page, (question, page[-500:])
    assert "could not be followed" not in page, question


def megabytes(*folders):
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file()) / 2**20


def main(count=500):
    with tempfile.TemporaryDirectory() as folder:
        home, temporary = Path(folder, "home"), Path(folder, "temporary")
        temporary.mkdir()
        os.environ |= {"SPATIALCRIME_HOME": str(home), "TMPDIR": str(temporary)}
        for city in FIRST_DAYS.keys() & REAL_CITIES.keys():
            import_city(city, REAL_CITIES[city])
        with server_process() as (url, server):
            for done, question in enumerate(questions(count), 1):
                open_risk_map(url, question)
                if done % (count // 10) == 0:
                    pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
                    memory, files = pages * os.sysconf("SC_PAGE_SIZE") / 2**20, megabytes(home / "cache", temporary)
                    print(f"{done:4} questions: {memory:5.0f} MB of memory, {files:.1f} MB of cached files", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
