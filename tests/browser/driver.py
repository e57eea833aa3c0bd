"""A real server and a real browser, for the tests and the benchmarks."""

import math
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 240_000
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)


@contextmanager
def serving(home, command=None, cwd=ROOT, **environment):
    """Start the app on a free loopback port, and yield its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    usual = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true"]
    words = [*command, str(port)] if command else [*usual, f"--server.port={port}"]
    server = subprocess.Popen(
        words, cwd=cwd, env=os.environ | {"GDA_HOME": str(home)} | environment
    )
    try:
        while True:
            assert server.poll() is None, "the server ended before it listened"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


class App:
    """One visitor. Every request to another host is blocked, and listed in `outside`."""

    def __init__(self, browser, address, **context):
        self.address, self.outside = address, []
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | context)
        self.context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), self._block)
        self.page = self.context.new_page()
        self.page.set_default_timeout(90_000)

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.page.locator("h1").first.wait_for()
        return self

    def go(self, title):
        """Change page through the sidebar."""
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        self.page.locator("h1", has_text=title).wait_for()
        self.settle()

    def settle(self):
        """Wait until the page's script has finished, and check that it raised nothing."""
        self.page.wait_for_timeout(150)
        self.page.locator('.stApp[data-test-script-state="notRunning"]').wait_for()
        assert not self.page.get_by_test_id("stException").all_inner_texts()

    def at_rest(self):
        """Wait until the page has caught up with the last gesture in a live view."""
        self.page.wait_for_function("""[...document.querySelectorAll(".gda-live")].every(
            ({live}) => live && !live.busy && !live.connection.unsettled && !live.glider.glide
                && !live.player?.moving
                && live.connection.answered === live.connection.serial && !live.missing.length
                && live.glider.painted === live.shown.figure)""")
        self.settle()

    def centre_of(self, element):
        box = element.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press(self, label):
        self.page.get_by_role(
            "button", name=re.compile(rf"(^|\s){re.escape(label)}$")
        ).first.click()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=re.compile(re.escape(label))).first.click()
        self.page.get_by_role("option", name=option).first.click()

    def nudge(self, label, key="ArrowRight", times=1):
        """Move a slider with the keyboard."""
        slider = self.page.get_by_role("slider", name=label).first
        for _ in range(times):
            slider.press(key)

    def sees(self, text, timeout=90_000):
        expect(self.page.get_by_text(text).first).to_be_visible(timeout=timeout)

    def figure(self, key, timeout=PATIENCE_MS):
        """The element of a figure, once it has been painted."""
        element = self.page.locator(f'.gda-figure[data-key="{key}"]')
        expect(element).to_have_attribute("data-paints", re.compile("[1-9]"), timeout=timeout)
        return element

    @contextmanager
    def repainting(self, key):
        """Wait, after the enclosed action, until the figure has been painted again."""
        before = self.figure(key).get_attribute("data-paints")
        yield
        changed = """([key, before]) => {
            const paints = document.querySelector(`.gda-figure[data-key="${key}"]`)?.dataset.paints
            return +paints > 0 && paints !== before
        }"""
        self.page.wait_for_function(changed, arg=[key, before])

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(100)

    def drawn(self, key, kind):
        """A map's points of kind "Graph" or "Sample", as {name: (x, y)}; or its "outline"s."""
        script = """(plot, kind) => plot._fullData.flatMap(t => [...t.x ?? []].flatMap((x, i) => {
            if (kind === "outline") {
                return t.fill === "toself" && Number.isNaN(x) ? [[`${t.x[i - 1]}`, [x, x]]] : []
            }
            const name = t.customdata && t.hovertext[i].match(/^\\w+ \\d+/)?.[0]
            return name?.startsWith(kind) ? [[name, [x, t.y[i]]]] : []
        }))"""
        return {name: tuple(place) for name, place in self._canvas(key).evaluate(script, kind)}

    def ranges(self, key):
        script = "plot => [plot._fullLayout.xaxis.range, plot._fullLayout.yaxis.range]"
        return self._canvas(key).evaluate(script)

    def drag(self, key, start, *others):
        """Drag through points given as shares of the first panel's width and height."""
        self.page.mouse.move(*self._pixels(key, start))
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*self._pixels(key, point), steps=4)
        self.page.mouse.up()
        self.page.wait_for_timeout(500)  # Or Plotly takes the next gesture for a double click.

    def drag_by(self, key, element, shift):
        """Drag an element of a figure by a distance in the first panel's coordinates."""
        script = """({_fullLayout: {xaxis, yaxis}}, [x, y]) =>
            [xaxis.l2p(x) - xaxis.l2p(0), yaxis.l2p(y) - yaxis.l2p(0)]"""
        across, down = self._canvas(key).evaluate(script, list(map(float, shift)))
        x, y = self.centre_of(element)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + across, y + down, steps=6)
        self.page.mouse.up()

    def click_point(self, key, kind):
        """Click the point of that kind that lies farthest from any other, and return its name."""
        self.page.wait_for_timeout(1000)  # The page may still be scrolling to a selection.
        (left, right), (bottom, top) = self.ranges(key)
        shares = {
            name: ((x - left) / (right - left), (y - bottom) / (top - bottom))
            for name, (x, y) in (self.drawn(key, "Graph") | self.drawn(key, "Sample")).items()
        }

        def room(name):
            return min(math.dist(shares[name], at) for other, at in shares.items() if other != name)

        inside = [n for n, at in shares.items() if n.startswith(kind) and 0 < min(at) < max(at) < 1]
        name = max(inside, key=room)
        self.page.mouse.move(*self._pixels(key, shares[name]), steps=3)
        self.page.locator(".hovertext", has_text=re.compile(rf"{name}\b")).wait_for()
        self.page.mouse.down()
        self.page.mouse.up()
        return name

    def _canvas(self, key):
        return self.figure(key).locator(".gda-canvas")

    def _pixels(self, key, shares):
        script = """(plot, [across, up]) => {
            plot.scrollIntoView({block: "nearest"})
            const box = plot.getBoundingClientRect(), {xaxis: x, yaxis: y} = plot._fullLayout
            const down = (1 - up) * y._length
            return [box.x + x._offset + across * x._length, box.y + y._offset + down]
        }"""
        return self._canvas(key).evaluate(script, list(shares))

    def export(self, key, suffix, folder):
        """Download a figure through its Export menu, and return the file."""
        button = self.page.locator(f".st-key-{key}-{suffix} button")
        if not button.is_visible():
            self.page.locator(f".st-key-{key}-export button").first.click()
        return self.download(button, folder)

    def download(self, button, folder):
        with self.page.expect_download() as started:
            button.click()
        path = Path(folder) / f"{time.monotonic_ns()}-{started.value.suggested_filename}"
        started.value.save_as(path)
        return path

    @property
    def url_state(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))
