"""How long the app makes a visitor wait, in Chromium: `python -m benchmarks.browser [--large]`.

It needs the development requirements, and PROTEINS. A wait is clocked inside the page, from the
gesture or the start of the navigation to the screen's next frame after the change, since Playwright
only polls. That frame has the new scores, and starts the glide of the marks. The server gets no
compiled code from disk.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import gda_core as gda
from gda_core.data import motif
from gda_core.runs.result import RunResult
from gda_core.runs.runner import execute
from tests.browser.driver import PATIENCE_MS, QUIET, App, find_chromium, serving

CLOCK = """
    let asked = 0
    for (const kind of ["keydown", "click", "pointermove", "pointerup"]) {
        addEventListener(kind, event => asked = event.timeStamp, true)
    }
    window.watched = "data-paints"
    const shown = () => requestAnimationFrame(() => setTimeout(() => {
        window.waited ??= (performance.now() - asked) / 1000
    }))
    const isAwaited = ({target, attributeName: name}) => name === watched && (
        name === "style" ? target.ariaPressed === "true" : target.getAttribute(name) > 0
    ) && target.closest("[data-key=map], [data-key=corruption]")
    const attributeFilter = ["data-paints", "data-shown", "style"]
    new MutationObserver(changes => changes.some(isAwaited) && shown())
        .observe(document, {subtree: true, attributeFilter})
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


def timed(app: App, action: Callable[[], object], watched: str = "data-shown") -> float:
    app.page.evaluate("name => { window.watched = name; window.waited = null }", watched)
    action()
    return waited(app)


def report(what: str, waits: Sequence[float]) -> None:
    print(f"{what}: median {statistics.median(waits):.3f} s, slowest {max(waits):.3f} s")


def moves_of_k(app: App, data: str) -> None:
    """From K = 1, on a page that has only just been opened."""
    start, page = time.perf_counter(), app.page
    page.locator(".gda-live[data-missing='0']").wait_for(timeout=900_000)
    print(f"Fitting K = 1 to 20 ahead on {data}: {time.perf_counter() - start:.1f} s")
    box = page.get_by_role("slider", name="Components K").bounding_box()
    assert box is not None
    thumb, middle = 13.5, box["y"] + box["height"] / 2
    places = [box["x"] + thumb / 2 + (box["width"] - thumb) * at / 49 for at in range(20)]
    page.mouse.move(places[0], middle)
    page.mouse.down()
    waits = [timed(app, partial(page.mouse.move, x, middle)) for x in places[1:]]
    page.mouse.up()
    report(f"Dragging K on {data}", waits)
    app.at_rest()
    key = partial(app.nudge, "Components K", "ArrowLeft")
    report(f"A key press on K on {data}", [timed(app, key) for _ in range(15)])


def edits_by_hand(app: App, data: str) -> None:
    """With K = 5. Every gesture leads to a state that the server has not seen."""
    page, waits = app.page, defaultdict(list)
    for turn in range(10):
        app.at_rest()
        x, y = app.centre_of(page.locator(".gda-tag").nth(turn))
        page.mouse.move(x, y)
        page.mouse.down()
        for step in range(1, 6):
            move = partial(page.mouse.move, x + step * (600 - x) / 10, y + step * 12)
            waits["An ellipse after the pointer"].append(timed(app, move, "style"))
        waits["The rest after its release"].append(timed(app, page.mouse.up))
    for _ in range(6):
        app.at_rest()
        waits["A step of EM"].append(timed(app, partial(app.press, "Step")))
    app.press("Reset")
    for _ in range(5):
        app.at_rest()
        waits["More samples"].append(timed(app, partial(app.nudge, "Samples per graph")))
    app.nudge("Samples per graph", "ArrowLeft", 5)
    app.press("More")
    for name in ("Diagonal", "Tied", "Spherical"):
        app.at_rest()
        option = page.get_by_role("radio", name=name)
        waits["Another covariance"].append(timed(app, option.click))
    for what, own in waits.items():
        report(f"{what} on {data}", own)


def corruption(app: App, run: RunResult) -> None:
    """Each kind of corruption is new to the server when its page opens."""
    links = [f"corruption?run={run.id}&corrupt_mode={mode}" for mode in ("add", "both", "remove")]
    waits = []
    for link in links:
        waits.append(waited(app.open(link)))
        app.page.wait_for_timeout(5000)  # The curves fill in.
        app.at_rest()
    report(f"The first picture of corruption on {run.spec.data.name}", waits)
    app.nudge("Corruption rate", "Home")
    app.at_rest()
    step = partial(app.nudge, "Corruption rate")
    report(f"A step of its rate on {run.spec.data.name}", [timed(app, step) for _ in range(10)])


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
            edits_by_hand(app, "PROTEINS")
            corruption(app, run)
            if large:
                many = gda.run(motif.training_set(50_000), "none", epochs=5, store=store)
                app.open(f"mixture?run={many.id}&k=1").sees("UMAP 1", PATIENCE_MS)
                moves_of_k(app, "50,000 graphs")
        cost_of_the_live_map(run, Path(folder))


if __name__ == "__main__":
    main()
