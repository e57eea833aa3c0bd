import io
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from gda_core.plotting.description import Axis, Figure, Outlines, Panel, Points, Scale
from gda_core.plotting.export import save
from gda_core.plotting.palette import LIGHT
from tests.browser.driver import ROOT, serving

APP = Path(__file__).with_name("plot_app.py")
TITLES = ("One", "Two", "Three")


def test_the_component_runs_without_a_browser():
    app = AppTest.from_file(str(APP), default_timeout=60).run()
    app.slider[0].set_value(0).run()
    assert not app.exception
    assert app.text[0].value == "None [] 0 0"


@pytest.fixture
def address(tmp_path):
    options = ["--server.headless=true", "--server.baseUrlPath=under", "--server.port"]
    command = [sys.executable, "-m", "streamlit", "run", APP, *options]
    with serving(tmp_path, command, PYTHONPATH=str(ROOT)) as root:
        yield f"{root}/under"


@pytest.fixture
def page(browser):
    return browser.new_page(viewport={"width": 1000, "height": 1000})


@pytest.mark.browser
def test_zoom_selection_theme_and_downloads_in_a_browser(page, address, tmp_path):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    figure, canvas = page.locator(".gda-figure"), page.locator(".gda-canvas")

    def settle(text=None, theme="light"):
        if text:
            expect(page.get_by_test_id("stText")).to_have_text(text, timeout=60_000)
        expect(figure).to_have_attribute("data-theme", theme, timeout=60_000)
        page.wait_for_timeout(400)  # Or Plotly takes two gestures for a double click.

    def x_range():
        return canvas.evaluate("plot => plot._fullLayout.xaxis.range")

    def move(*point):
        pixels = """(plot, [x, y]) => {
            const box = plot.getBoundingClientRect(), { xaxis, yaxis } = plot._fullLayout;
            return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
        }"""
        page.mouse.move(*canvas.evaluate(pixels, list(point)), steps=3)
        page.wait_for_timeout(100)

    def drag(start, *others):
        move(*start)
        page.mouse.down()
        for point in others:
            move(*point)
        page.mouse.up()

    page.goto(address)
    settle("None [] 0 20")
    whole = x_range()
    drag((4, 2))
    settle("1000 [] 0 20")  # The first point of the second class.
    drag((-0.8, -0.2), (4.5, 2.65))
    settle()
    zoomed = x_range()
    assert zoomed != pytest.approx(whole)
    page.get_by_role("slider").press("ArrowRight")
    settle("1000 [] 0 21")
    assert x_range() == pytest.approx(zoomed)

    figure.get_by_role("button", name="_a").click()
    settle("None [] 1 21")
    figure.locator('[data-title="Lasso Select"]').click()
    drag((-0.5, 1.8), (4.3, 1.8), (4.3, 2.6), (-0.5, 2.6))
    settle("None [0, 500] 1 21")  # A real point and a sample, and none of the hidden class.

    page.emulate_media(color_scheme="dark")
    settle(theme="dark")
    page.get_by_role("button", name="Export").click()
    for name in ("pdf", "svg", "html"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name.upper()).click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    page.keyboard.press("Escape")
    settle("None [0, 500] 1 21", "dark")
    assert x_range() == pytest.approx(zoomed)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    svg = (tmp_path / "map.svg").read_text("utf-8")
    assert LIGHT.colour(0) in svg
    assert LIGHT.colour(1) not in svg

    page.get_by_text("Other view").click()
    settle("None [] 0 21", "dark")
    assert x_range() == pytest.approx(whole)
    assert sum("plotly.min.js" in url for url in requests) == 1

    page.goto((tmp_path / "map.html").as_uri())
    settle()
    expect(figure.get_by_role("button").first).to_have_text("<b>$x^$")
    assert all(url.startswith((address, "file:", "blob:", "data:")) for url in requests)
    assert not errors


@pytest.mark.browser
def test_a_brush_lights_points_in_every_panel_and_panels_stack_on_a_phone(page, tmp_path):
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    layers = [
        Outlines([square, square + 1], names=["7%", "8%"], label="a " * 40),
        Points([0.5, 1.5, 2.5], [2, 2, 2], ids=[4, 5, 6]),
    ]
    axis = Axis("Across", range=(0, 3))
    panels = [Panel(layers, title, x=axis, y=axis, brush=title == "One") for title in TITLES]
    page.goto(save(Figure("", "", "", panels, widths=(3, 2, 2)), tmp_path / "a.html").as_uri())
    figure, canvas = page.locator(".gda-figure"), page.locator(".gda-canvas")
    expect(figure).to_have_attribute("data-paints", re.compile("[1-9]"), timeout=60_000)
    assert figure.get_attribute("data-columns") == "3"
    expect(page.locator(".gda-tag")).to_have_text(["7%", "8%"] * 3)
    first, second = (page.locator(".nsewdrag").nth(at).bounding_box() for at in (0, 1))
    assert first["width"] / second["width"] == pytest.approx(1.5, abs=0.02)
    page.mouse.move(first["x"] + 0.3 * first["width"], first["y"] + 20)
    page.mouse.down()
    page.mouse.move(first["x"] + 0.95 * first["width"], first["y"] + 20, steps=3)
    page.mouse.up()
    page.wait_for_function(
        "document.querySelector('.gda-canvas').data.filter(trace => trace.customdata)"
        ".map(trace => trace.selectedpoints).join(' ') === '1,2 1,2 1,2'"
    )

    page.set_viewport_size({"width": 390, "height": 800})
    sizes = "plot => ['xaxis', 'yaxis'].map(name => plot._fullLayout[name]._length)"
    expect(figure).to_have_attribute("data-columns", "1", timeout=60_000)
    page.wait_for_function("document.querySelector('.gda-canvas')._fullLayout.width < 390")
    width, height = canvas.evaluate(sizes)
    assert (width > 280, height > 180) == (True, True)
    tools, label = page.locator(".gda-tools").bounding_box(), page.locator(".gda-legend span")
    assert tools["y"] + tools["height"] <= canvas.bounding_box()["y"] + 1
    assert label.evaluate("span => span.scrollWidth <= span.clientWidth + 1")


@pytest.mark.browser
@pytest.mark.parametrize("glides", [False, True])
def test_a_large_figure_is_drawn_on_a_canvas_with_its_colours_hover_and_selection(
    page, tmp_path, glides
):
    crowd = Points(*np.random.default_rng(0).uniform(0, 1, (2, 600)), ids=np.arange(600))
    ends = Points([0.5, 2.5], [2, 2], size=20, ids=[600, 601], hover=["Low", "High"], glides=glides)
    ends = replace(ends, scale=Scale(np.array([0.0, 1.0]), "Value"), opacity=1)
    axis = Axis("Across", "hidden", range=(0, 3))
    panel = Panel([crowd, ends], x=axis, y=axis, brush=True)
    page.goto(save(Figure("", "", "", [panel]), tmp_path / "a.html").as_uri())
    figure = page.locator(".gda-figure")
    expect(figure).to_have_attribute("data-paints", re.compile("[1-9]"), timeout=60_000)
    assert page.locator("path.point").count() <= 2
    box = page.locator(".nsewdrag").bounding_box()
    low, high = ((box["x"] + at * box["width"] / 6, box["y"] + box["height"] / 3) for at in (1, 5))

    def colours():
        screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        return [screen.getpixel((round(x), round(y))) for x, y in (low, high)]

    first, last = (ImageColor.getrgb(LIGHT.sequential[at]) for at in (0, -1))
    assert colours() == [first, last]
    page.mouse.move(*high, steps=2)
    expect(page.locator(".hovertext")).to_have_text("High")
    page.mouse.move(box["x"] + 5, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20, steps=3)
    page.mouse.up()
    page.wait_for_function("document.querySelector('.gda-canvas').data[1].selectedpoints == '0'")
    np.testing.assert_allclose(colours()[1], 0.2 * np.array(last) + 0.8 * 255, atol=2)
