"""How long the app makes a visitor wait, in Chromium: `python -m benchmarks.browser [--large]`.

It needs the development requirements, and PROTEINS. A map's wait is clocked inside the page, from
the key or the start of the navigation to the frame after its painting, since Playwright only polls.
After a move of K, that is the first frame of the glide. The server gets no compiled code from disk.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import gda_core as gda
from gda_core.data import motif
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from tests.browser.driver import PATIENCE_MS, QUIET, App, find_chromium, serving

CLOCK = """
    let asked = 0
    for (const kind of ["keydown", "click", "pointermove"]) {
        addEventListener(kind, event => asked = event.timeStamp, true)
    }
    const shown = () => requestAnimationFrame(() => setTimeout(() => {
        window.waited ??= (performance.now() - asked) / 1000
    }))
    const painted = ({target: {dataset}, attributeName: name}) =>
        window.wantedK ? name === "data-dial" && dataset.dial === wantedK : +dataset.paints > 0
    new MutationObserver(changes => changes.some(painted) && shown())
        .observe(document, {subtree: true, attributeFilter: ["data-paints", "data-dial"]})
"""


def waited(app: App) -> float:
    return float(
        app.page.wait_for_function("window.waited", polling=200, timeout=PATIENCE_MS).json_value()
    )


def visitor(browser: Browser, address: str) -> App:
    app = App(browser, address)
    app.context.unroute_all()  # Any route turns the browser's cache off.
    app.context.add_init_script(CLOCK)
    return app


def first_picture(app: App) -> None:
    app.press("Show me the map")
    app.figure("map")


def moves_of_k(app: App, data: str) -> None:
    """From K = 1, on a page that has only just been opened."""
    start, page = time.perf_counter(), app.page
    page.wait_for_function("document.body.dataset.framesMissing === '0'", timeout=900_000)
    print(f"Fitting K = 1 to 20 ahead on {data}: {time.perf_counter() - start:.1f} s")
    box = page.locator(".st-key-choice-k [role=group] > div").bounding_box()
    assert box is not None
    page.mouse.move(box["x"], middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    waits: dict[str, list[float]] = {"Dragging K": [], "A key press on K": []}
    for how, ks in zip(waits, (range(2, 21), range(19, 0, -1)), strict=True):
        for k in ks:
            page.evaluate("k => { window.wantedK = `${k}`; window.waited = null }", k)
            if how == "Dragging K":
                page.mouse.move(box["x"] + box["width"] * (k - 1) / 49, middle)
            else:
                app.nudge("Components K", "ArrowLeft")
            waits[how].append(waited(app))
        page.mouse.up()
        page.locator(".gda-gliding").wait_for(state="detached", timeout=PATIENCE_MS)
        print(
            f"{how} on {data}: median {statistics.median(waits[how]):.3f} s, "
            f"slowest {max(waits[how]):.3f} s"
        )


def cost_of_the_live_map(run: RunResult, folder: Path) -> None:
    """Processor time, in turns, each in a store of its own."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(6):
        store, preview = gda.Store(folder / str(turn)), turn % 2 == 1
        store.data.put(gda.load(run.spec.data.name, store=store))
        seconds[preview].append(execute(run.spec, store, preview=preview).seconds["train"])
    ratio = min(seconds[True]) / min(seconds[False])
    print(f"Training on {run.spec.data.name} with the live map, against without: {ratio:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="Move K on 50,000 graphs too.")
    large = parser.parse_args().large
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        store, start = gda.Store(Path(folder) / "store"), time.perf_counter()
        with serving(store.root, NUMBA_CACHE_DIR=f"{folder}/compiled") as address:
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

            run = gda.run("PROTEINS", "none", store=store)
            link = f"mixture?run={run.id}&k=1"
            app.open(link).sees("UMAP 1", PATIENCE_MS)
            app.settle()
            waits = [waited(app.open(link)) for _ in range(5)]
            print(f"A stored PROTEINS run's map, from its link: {statistics.median(waits):.2f} s")
            other = visitor(browser, address).open(link)
            print(f"The same in a browser with an empty cache: {waited(other):.2f} s")
            other.context.close()
            # Another floor, so that nothing has been fitted ahead for it.
            moves_of_k(app.open(f"{link}&regularisation=0.003"), "PROTEINS")
            if large:
                many = gda.run(motif.training_set(50_000), "none", epochs=5, store=store)
                app.open(f"mixture?run={many.id}&k=1").sees("UMAP 1", PATIENCE_MS)
                moves_of_k(app, "50,000 graphs")
        cost_of_the_live_map(run, Path(folder))


if __name__ == "__main__":
    main()
