"""How long the app makes a visitor wait, in Chromium: `python -m benchmarks.browser`.

It needs the development requirements, and PROTEINS.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

import gda_core as gda
from tests.browser.driver import PATIENCE_MS, QUIET, App, find_chromium, serving


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.2f} s")


def first_picture(app: App) -> None:
    app.press("Show me the map")
    app.figure("map")


def moves_of_k(app: App) -> None:
    """Each K from 2 to 20 is new to the server, so no mixture comes from a cache."""
    waits = []
    for _ in range(2, 21):
        app.settle()
        app.page.wait_for_timeout(300)
        with app.repainting("map"):
            start = time.perf_counter()
            app.nudge("Components K")
        waits.append(time.perf_counter() - start)
    print(
        f"A move of K on PROTEINS, up to {app.url_state['k']}: "
        f"median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        store, start = gda.Store(Path(folder)), time.perf_counter()
        with serving(store.root) as address:
            app = App(browser, address).open()
            print(f"Cold start to the Start page: {time.perf_counter() - start:.2f} s")
            first_picture(app)
            print(f"Cold start to the first map: {time.perf_counter() - start:.2f} s")
            app.sees("UMAP 1", PATIENCE_MS)
            print(f"Cold start to the UMAP map: {time.perf_counter() - start:.2f} s")

            store.delete(app.url_state["run"])
            app.open().settle()
            with timed("Warm server, empty store: the click to the first map"):
                first_picture(app)

            link = f"mixture?run={gda.run('PROTEINS', 'none', store=store).id}&k=1"
            app.open(link).sees("UMAP 1", PATIENCE_MS)
            with timed("A stored PROTEINS run's map, from its link"):
                app.open(link).figure("map")
            moves_of_k(app)


if __name__ == "__main__":
    main()
