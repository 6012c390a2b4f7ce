"""Each command on one city: the seconds that a user waits, those of the work itself, and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time

LONGEST_SECONDS = 60
QUESTIONS = (
    "fit",
    "fit --neighbors commuting:3",
    "fit --model bym",
    "fit --model gwpr",
    "sweep",
    "compare",
    "spots",
    "recent",
    "when",
    "backtest",
    "outlook",
    "outlook --backtest",
    "screen",
    "districts",
    "mobility",
)


def run(label, *arguments):
    started = time.perf_counter()
    with tempfile.TemporaryFile() as printed:
        command = [sys.executable, "-m", "spatialcrime", *map(str, arguments), "--json"]
        process = subprocess.Popen(command, stdout=printed, stderr=printed)
        (limit := threading.Timer(LONGEST_SECONDS, process.kill)).start()
        _, status, usage = os.wait4(process.pid, 0)
        limit.cancel()
        printed.seek(0)
        last = printed.read().decode().strip().rpartition("\n")[2]
    if status == 0:
        remark = f"work {found['seconds']:.2f} s" if "seconds" in (found := json.loads(last)) else ""
    else:
        remark = "stopped" if os.WIFSIGNALED(status) else last[:90]
    print(f"  {label:28}{time.perf_counter() - started:6.1f} s {usage.ru_maxrss / 2**20:5.2f} GB  {remark}", flush=True)


def main(city, crime, sources, folder):
    options = [
        part
        for name, values in sources.given().items()
        for value in (values if isinstance(values, list) else [values])
        for part in (f"--{name.replace('_', '-')}", value)
    ]
    run("import", "import", city, *options)
    run("describe", "describe", city)
    run("export", "export", city, "--out", f"{folder}/city.spatialcrime")
    for question in QUESTIONS:
        run(question, *question.split(), city, "--crime", crime)
    for suffix in ("pdf", "pptx", "html", "xlsx", "gpkg"):
        run(f"report, {suffix}", "report", city, "--crime", crime, "--out", f"{folder}/briefing.{suffix}")
