"""How long the app makes a visitor wait, in Chromium: `python -m benchmarks.browser`.

It needs the development requirements, and PROTEINS. A map's wait is clocked inside the page, from
the key or the start of the navigation to the frame after its painting, since Playwright only polls.
"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import gda_core as gda
from tests.browser.driver import PATIENCE_MS, QUIET, App, find_chromium, serving

CLOCK = """
    let asked = 0
    for (const kind of ["keydown", "click"]) addEventListener(kind, e => asked = e.timeStamp, true)
    const shown = () => requestAnimationFrame(() => setTimeout(() => {
        window.waited ??= (performance.now() - asked) / 1000
    }))
    new MutationObserver(changes => changes.some(c => +c.target.dataset.paints > 0) && shown())
        .observe(document, {subtree: true, attributeFilter: ["data-paints"]})
"""


def waited(app: App) -> float:
    return float(app.page.wait_for_function("window.waited", polling=200).json_value())


def visitor(browser: Browser, address: str) -> App:
    app = App(browser, address)
    app.context.unroute_all()  # Any route turns the browser's cache off.
    app.context.add_init_script(CLOCK)
    return app


def first_picture(app: App) -> None:
    app.press("Show me the map")
    app.figure("map")


def moves_of_k(app: App) -> None:
    """Each K from 2 to 20 is new to the server, so no mixture comes from a cache."""
    waits = []
    for _ in range(2, 21):
        app.settle()
        app.page.wait_for_timeout(300)
        app.page.evaluate("window.waited = null")
        app.nudge("Components K")
        waits.append(waited(app))
    print(
        f"A move of K on PROTEINS, up to {app.url_state['k']}: "
        f"median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        store, start = gda.Store(Path(folder)), time.perf_counter()
        with serving(store.root) as address:
            app = visitor(browser, address).open()
            print(f"Cold start to the Start page: {time.perf_counter() - start:.2f} s")
            first_picture(app)
            print(f"Cold start to the first map: {time.perf_counter() - start:.2f} s")
            app.sees("UMAP 1", PATIENCE_MS)
            print(f"Cold start to the UMAP map: {time.perf_counter() - start:.2f} s")

            store.delete(app.url_state["run"])
            app.open().settle()
            first_picture(app)
            print(f"Warm server, empty store: the click to the first map: {waited(app):.2f} s")

            link = f"mixture?run={gda.run('PROTEINS', 'none', store=store).id}&k=1"
            app.open(link).sees("UMAP 1", PATIENCE_MS)
            app.settle()
            waits = [waited(app.open(link)) for _ in range(5)]
            print(f"A stored PROTEINS run's map, from its link: {statistics.median(waits):.2f} s")
            other = visitor(browser, address).open(link)
            print(f"The same in a browser with an empty cache: {waited(other):.2f} s")
            other.context.close()
            moves_of_k(app)


if __name__ == "__main__":
    main()
