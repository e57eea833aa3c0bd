import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def field(app, label):
    return app.page.get_by_test_id("stPopoverBody").get_by_label(label, exact=True)


def open_menu(app, key):
    app.figure(key)
    app.settle()
    app.page.locator(f".st-key-{key}-export button").first.click()


def test_a_file_has_what_was_typed_just_before_the_click(app, tmp_path):
    """No field is confirmed, and nothing waits between the last key and the click."""
    app.open("data?data=MUTAG")
    open_menu(app, "data")
    menu = app.page.get_by_test_id("stPopoverBody")
    for _ in range(5):  # The fields of a server's first menu are slow to arrive.
        assert menu.evaluate("menu => menu.offsetHeight") >= 300
    files = []
    app.page.on("download", lambda file: files.append(file))
    for attempt in range(4):
        field(app, "Title").fill("Attempt ")
        field(app, "Title").press_sequentially(str(attempt))
        svg = app.export("data", "svg", tmp_path).read_text("utf-8")
        assert re.findall("<!-- (Attempt.*) -->", svg) == [f"Attempt {attempt}"]
    app.settle()
    assert len(files) == 4

    field(app, "Width").fill("25,4")
    field(app, "Height").fill("4in")
    field(app, "Heading 1").fill("(a) Classes")
    field(app, "Font size (pt)").fill("12")
    svg = app.export("data", "svg", tmp_path).read_text("utf-8")
    assert 'width="720pt" height="288pt"' in svg
    assert re.search(r"<!-- \(a\) Classes -->\s*<g [^>]*scale\(0\.12 ", svg)

    field(app, "Height").fill("900")
    app.page.locator(".st-key-data-pdf button").click()
    app.sees("No file was made. height must be a length")
    assert len(files) == 5

    app.page.keyboard.press("Escape")
    open_menu(app, "gallery")
    expect(field(app, "Width")).to_have_value("25,4")
    expect(field(app, "Title")).to_have_value("Graphs of MUTAG")
