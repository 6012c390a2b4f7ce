"""A real server and a real browser, for the browser tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from spatialcrime.ui.navigation import GROUPS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(not CHROMIUM and not os.getenv("CI"), reason="Chromium is not on PATH")
expect.set_options(timeout=30_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MAP_FRAME = 'iframe[title$="st_folium"]'
# A hash of the map's pixels, and how many of them are painted.
PIXELS = """() => {
  const canvas = document.querySelector("canvas");
  if (!canvas || !canvas.width) return [0, 0];
  const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  let hash = 0, painted = 0;
  for (let i = 0; i < pixels.length; i++) { hash = (hash * 31 + pixels[i]) | 0; painted += pixels[i] !== 0; }
  return [hash, painted];
}"""

SCREENS = [(1024, 768), (1280, 720), (1366, 768), (1920, 1080), (820, 1180)]
# What sticks out of the screen, or is cut off by a box around it. A page may scroll down, and a slide may not.
CLIPPED = """() => {
  const found = [], slide = document.querySelector(".st-key-slide"), floor = document.querySelector(".st-key-remote");
  const parts = "p, h1, h3, li, table, img, iframe, button, .sc-figures b, [data-testid=stDataFrame]";
  for (const part of document.querySelectorAll(`[data-testid=stMain] :is(${parts})`)) {
    const box = part.getBoundingClientRect();
    const scrolls = part.closest("[role=tablist], .stFileUploader, .stMultiSelect, canvas");
    if (box.width < 2 || scrolls || !part.checkVisibility({ opacityProperty: true })) continue;
    const bottom = slide?.contains(part) ? floor.getBoundingClientRect().top : Infinity;
    const limits = [{ right: innerWidth, bottom }];
    for (let outer = part.parentElement; outer.dataset.testid !== "stMain"; outer = outer.parentElement)
      if (getComputedStyle(outer).overflowX !== "visible") limits.push(outer.getBoundingClientRect());
    const scroller = part.querySelector(".dvn-scroller") ?? part;
    const isWhole = scroller.scrollWidth <= scroller.clientWidth + 1;
    const isCut = !isWhole && part.matches(".sc-figures b, button p, .st-key-risk-side *, .st-key-spots-side *");
    if (isCut || limits.some(({ right, bottom }) => box.right > right + 1 || box.bottom > bottom + 1))
      found.push(`${part.tagName} to ${box.right}, ${box.bottom}: ${part.innerText.slice(0, 40)}`);
  }
  return found;
}"""

SPATIALCRIME = (sys.executable, "-m", "spatialcrime", "--port")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(command=SPATIALCRIME, cwd=None, port=None):
    """Yields the URL. `command` ends with the option that takes the port."""
    with server_process(command, cwd, port) as (url, _):
        yield url


@contextmanager
def server_process(command=SPATIALCRIME, cwd=None, port=None):
    port = port or free_port()
    server = subprocess.Popen([*command, str(port)], cwd=cwd, env=os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"})
    url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(1200):
            assert server.poll() is None, "the server stopped"
            try:
                urlopen(f"{url}/_stcore/health", timeout=30).close()
                break
            except OSError:
                time.sleep(0.05)
        yield url, server
    finally:
        server.terminate()
        server.wait(30)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


class Dashboard:
    """One visitor, on a 1366 x 768 screen."""

    def __init__(self, browser, url):
        self.url = url
        self.page = browser.new_page(viewport={"width": 1366, "height": 768})
        self.page.set_default_timeout(60_000)
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        # A request that the page's own security policy stops shows only here.
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text))

    def open(self, path="", **parameters):
        self.page.goto(f"{self.url}/{path}?{urlencode(parameters, doseq=True)}")
        return self

    @property
    def map(self):
        return self.map_at(0)

    def map_at(self, number):
        """A map's frame, once it has been painted."""
        self.page.locator(MAP_FRAME).nth(number).content_frame.locator(".legend b").wait_for()
        # A frame that the page has just replaced has no content.
        while not (frame := self.page.locator(MAP_FRAME).nth(number).element_handle().content_frame()):
            self.page.wait_for_timeout(50)
        frame.wait_for_function(f"({PIXELS})()[1] > 0")
        return frame

    def link_to(self, title):
        """A page's entry in the menu, with its group opened."""
        if group := next((name for name, pages in GROUPS.items() if title in dict(pages.values())), ""):
            self.page.get_by_test_id("stTopNavSection").filter(has_text=group).click()
            return self.page.get_by_test_id("stTopNavDropdownLink").filter(has_text=title)
        return self.page.get_by_role("link", name=title)

    def settle(self):
        self.page.wait_for_timeout(400)
        self._wait_until_idle()
        self.page.wait_for_timeout(300)

    def _wait_until_idle(self):
        """A first run ends at the map, and goes on once that is painted."""
        idle = '[data-testid="stApp"][data-test-script-state="notRunning"]'
        self.page.locator(f"{idle}:not(:has(.st-key-painted-signal))").wait_for()

    def pixels(self, number=0):
        return self.map_at(number).evaluate(PIXELS)

    def choose(self, label, option):
        self._wait_until_idle()
        control = self.page.get_by_role("combobox", name=re.compile(f"{label}$"))
        # A list closes when the page scrolls to what it has just read.
        for _ in range(3):
            control.click()
            self.page.wait_for_timeout(200)
            if control.get_attribute("aria-expanded") == "true":
                break
        # A long list draws only the rows in view.
        if not (row := self.page.get_by_role("option", name=option, exact=True)).count():
            control.fill(option)
        row.click()
        self.settle()

    @property
    def slider(self):
        return self.page.get_by_role("slider", name="Commuting cutoff")

    def clipped(self):
        """By size of screen."""
        found, usual = {}, self.page.viewport_size
        for width, height in SCREENS:
            self.page.set_viewport_size({"width": width, "height": height})
            # Charts and tables redraw a moment later.
            for _ in range(10):
                self.page.wait_for_timeout(150)
                if not (parts := self.page.evaluate(CLIPPED)):
                    break
            found |= {(width, height): parts} if parts else {}
        self.page.set_viewport_size(usual)
        self.page.wait_for_timeout(400)
        return found

    def outside_requests(self):
        return [url for url in self.requests if not url.startswith((self.url, "data:", "blob:"))]
