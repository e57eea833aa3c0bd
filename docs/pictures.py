"""Make the manual's pictures from the real app: `python -m docs.pictures`. It needs Chromium."""

import io
import re
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import gda_core as gda
from tests.assays import table
from tests.browser.driver import QUIET, App, find_chromium, serving

FOLDER = Path(__file__).with_name("images")
RESULTS: dict[str, dict[str, str]] = {
    "when-it-helps": {},
    "gmm-1": {},
    "gmm-figure-2": {"width": "10in", "height": "4.5in"},
    "aia-ten-seeds": {},
}


def screen(app: App, wait: int = 1200) -> Image.Image:
    app.settle()
    app.page.wait_for_timeout(wait)
    return Image.open(io.BytesIO(app.page.screenshot())).convert("RGB")


def save(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").quantize(dither=Image.Dither.NONE).save(FOLDER / name, optimize=True)


def tour_and_map(app: App) -> None:
    app.open().press("Take the tour")
    app.sees("DropEdge is better than")
    app.figure("tour-scores")
    save(screen(app), "tour.png")
    app.open().press("Show me the map")
    app.sees("UMAP 1", timeout=240_000)
    app.nudge("Components K", "ArrowLeft", 3)
    app.at_rest()
    frames, times = [screen(app)], [1400]

    def keep(milliseconds: int, wait: int = 600) -> None:
        frames.append(screen(app, wait))
        times.append(milliseconds)

    def tag(name: str) -> np.ndarray:
        label = re.compile(f"^Component {name},")
        return np.array(app.centre_of(app.page.get_by_role("button", name=label)))

    start, goal = tag("1 of mutagenic"), tag("1 of not mutagenic") + np.array([180, 12])
    app.page.mouse.move(*start)
    app.page.mouse.down()
    for place in np.linspace(start, goal, 8)[1:]:
        app.page.mouse.move(*place)
        keep(110, wait=50)
    app.page.mouse.up()
    app.at_rest()
    keep(2600)
    save(frames[-1], "mixture.png")
    while not app.page.get_by_text("converged after").count():
        app.press("Step")
        app.at_rest()
        keep(600 if len(frames) < 14 else 200)
    times[-1] = 2500
    first, *rest = (frame.quantize(dither=Image.Dither.NONE) for frame in frames)
    first.save(FOLDER / "app.gif", save_all=True, append_images=rest, duration=times, loop=0)
    app.go("Corruption")
    app.figure("corruption")
    save(screen(app, 4000), "corruption.png")


def comparison(app: App) -> None:
    app.open("compare").press("Run")
    app.sees("All 40 runs are in the store", timeout=240_000)
    save(screen(app), "compare.png")


def predictions(app: App, folder: Path) -> None:
    rows = table()[["name", "smiles", "solubility"]]
    rows.drop(rows.index[9::7]).to_csv(folder / "solubility.csv", index=False)
    rows[9::7].iloc[:, :2].to_csv(folder / "new.csv", index=False)
    files = app.open("data?own=1").page.locator("input[type=file]").first
    files.set_input_files(folder / "solubility.csv")
    app.press("Load")
    app.press("Find the best model")
    app.sees("are cross-validated on")
    app.press("Find the best model")
    app.sees("The winner is “", timeout=240_000)
    files.set_input_files(folder / "new.csv")
    app.figure("new-graph")
    save(screen(app), "predict.png")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, size in RESULTS.items():
        draw = gda.reproduce(name, precomputed=True).figure
        assert draw is not None
        gda.save_figure(draw(), path := FOLDER / f"{name}.png", **size)
        save(Image.open(path), path.name)
    with tempfile.TemporaryDirectory() as home, serving(home) as address, sync_playwright() as tool:
        browser = tool.chromium.launch(executable_path=find_chromium(), args=QUIET)
        tour_and_map(App(browser, address))
        comparison(App(browser, address))
        predictions(App(browser, address), Path(home))


if __name__ == "__main__":
    main()
