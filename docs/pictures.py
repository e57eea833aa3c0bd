"""Make the manual's pictures from the real app: `python -m docs.pictures`. It needs Chromium."""

import io
import tempfile
from pathlib import Path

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
    frames = [screen(app, 3000)]
    for key in ["ArrowLeft"] * 3 + ["ArrowRight"] * 6:
        app.nudge("Components K", key)
        frames.append(screen(app, 600))
    for kind in ("Graph", "Sample"):
        app.click_point("map", kind)
        app.sees("one of many graphs" if kind == "Sample" else "Predicted")
        app.page.mouse.move(0, 0)
        frames.append(screen(app, 2000))
    save(frames[-1], "mixture.png")
    first, *rest = (frame.quantize(dither=Image.Dither.NONE) for frame in frames)
    times = [1200, *[450] * (len(frames) - 3), 2000, 3500]
    first.save(FOLDER / "app.gif", save_all=True, append_images=rest, duration=times, loop=0)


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
