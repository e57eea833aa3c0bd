import base64
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import matplotlib.style
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.image import imread

from gda_core.errors import BadSetting
from gda_core.plotting import fonts, matplotlib_renderer
from gda_core.plotting.description import (
    Axis,
    Bars,
    Figure,
    Key,
    Line,
    Outlines,
    Panel,
    Points,
    Scale,
    Segments,
)
from gda_core.plotting.export import SIZES, ExportOptions, notice, render, save, save_figure
from gda_core.plotting.palette import DARK, LIGHT, Category
from gda_core.plotting.plotly_renderer import to_json
from tests.figure_examples import AWKWARD, charts, map_figure


@pytest.fixture
def sheet_of():
    """Lay a figure out as an export does, and keep Matplotlib's objects for measuring."""

    def lay_out(figure, size="column"):
        page = matplotlib_renderer.Page(figure.title, *SIZES[size][1:5])
        matplotlib.style.use(matplotlib_renderer._style(page, fonts.Cover()))
        return matplotlib_renderer._draw(figure, page)

    with matplotlib.rc_context():
        yield lay_out


def test_a_hundred_classes_have_their_own_colours_in_both_themes():
    colours = [LIGHT.colour(label) for label in range(100)]
    assert colours == [DARK.colour(label) for label in range(100)]
    rgb = np.array([list(bytes.fromhex(colour[1:])) for colour in colours], dtype=float)
    assert (np.linalg.norm(rgb[:, None] - rgb, axis=2) + 999 * np.eye(100)).min() > 20
    assert not {LIGHT.colour(Category(index)) for index in range(7)} & set(colours[:7])


def test_the_legend_lists_classes_then_parts_once_even_if_their_names_collide():
    figure = map_figure(("Train", "b"), panels=2)
    assert [key.label for key in figure.legend()] == ["Train", "b", "Train", "Sample"]
    left = figure.without([Key("Train", 0)])
    assert [key.label for key in left.legend()] == ["b", "Train", "Sample"]


def test_bars_stack_by_position_and_sign_or_stand_side_by_side():
    layers = [Bars([0, 2], [1, -1]), Bars([2, 0], [5, 3])]
    assert Panel(layers, bars="stacked").bar_geometry()[layers[1]][1].tolist() == [0, 1]
    centres, _, width = Panel(layers).bar_geometry()[layers[0]]
    assert (centres.tolist(), width) == ([-0.4, 1.6], 0.8)


@pytest.mark.parametrize("values", [[0.25, np.nan, 7.5], [1e9, 1e9 + 1, 1e9 + 2]])
def test_the_browser_gets_the_coordinates_and_ids(values):
    figure = Figure("f", "", "", [Panel([Points(values, values, ids=np.array([5, 2**40, -1]))])])
    trace = json.loads(to_json(figure))["traces"][0]
    kind = f"<f{trace['x']['bits'] // 8}"
    np.testing.assert_array_equal(
        np.frombuffer(base64.b64decode(trace["x"]["floats"]), kind), values
    )
    assert trace["customdata"] == [5, 2**40, -1]


def test_users_text_stays_text_in_html():
    figure = map_figure(AWKWARD)
    page = render(figure, "html").decode()
    body = page[page.rindex("<body><h1>") :]
    assert body.count("</script>") == 2
    assert "<b>" not in body
    assert not re.search(r"<script[^>]* src=", page)
    spec = json.loads(to_json(figure))
    assert [key["label"] for key in spec["legend"][:4]] == list(AWKWARD)
    assert spec["traces"][1]["hovertext"][0] == "&lt;b&gt;$x^$<br>Point 0"


def test_svg_is_all_vectors_with_literal_text_and_the_class_colours():
    svg = render(map_figure(AWKWARD, scaled=True), "svg").decode()
    assert "<image" not in svg
    for text in ("&lt;b&gt;$x^$", "_a", "=1+1", "Ellipses are approximate."):
        assert f"<!-- {text} -->" in svg
    assert all(LIGHT.colour(label) in svg for label in range(4))


def test_pdf_has_the_journal_width_and_truetype_fonts_in_every_thread():
    before = dict(matplotlib.rcParams.find_all("pdf|font"))
    options = [ExportOptions(size="column", font_size=size) for size in (8, 12, 8)]
    with ThreadPoolExecutor(3) as pool:
        first, larger, again = pool.map(lambda one: render(map_figure(), "pdf", one), options)
    assert first == again != larger
    assert b"/MediaBox [ 0 0 237.6 " in first
    assert b"/FontFile2" in first
    assert b"/Type3" not in first
    assert b"/Subtype /Image" not in first
    assert dict(matplotlib.rcParams.find_all("pdf|font")) == before


def test_a_slide_is_white_whatever_the_users_own_matplotlib_style():
    with matplotlib.style.context("dark_background"):
        image = imread(io.BytesIO(render(map_figure(), "png", ExportOptions(size="slide"))))
    assert image.shape[:2] == (1440, 2560)
    assert (image[0, 0] == 1).all()


@pytest.mark.parametrize(
    "figure", [charts(), map_figure([f"a long class name {n}" for n in range(9)], 2, 2, True)]
)
def test_nothing_is_clipped_or_overlaps_in_one_column(figure, sheet_of):
    sheet = sheet_of(replace(figure, title="A title far too long for one column " * 3))
    boxes = [part.get_tightbbox() for part in (*sheet.axes, *sheet.legends, *sheet.texts)]
    boxes = [box for box in boxes if box is not None and box.width > 1]
    for number, box in enumerate(boxes):
        assert sheet.bbox.padded(1).count_contains(box.corners()) == 4
        assert not box.padded(-1).count_overlaps(boxes[:number])


def test_linked_panels_share_square_units_in_exports(sheet_of):
    panels = [Panel([Points([0, far], [0, 1])], equal_aspect=True) for far in (1, 9)]
    left, right = sheet_of(Figure("f", "", "", panels, linked="xy"), "two-columns").axes
    np.testing.assert_allclose(left.viewLim.bounds, right.viewLim.bounds)
    across, up = left.viewLim.size / left.bbox.size
    assert across == pytest.approx(up)
    assert left.get_xlim()[1] >= 9


def test_figures_with_nothing_to_draw_still_render():
    empty = [Points([], [], scale=Scale([])), Line([], [], band=([], [])), Bars([], [])]
    empty += [Outlines([]), Segments(np.empty((0, 2, 2))), Points([np.nan], [np.inf], text=["a"])]
    for panels in ([], [Panel(empty, x=Axis(ticks="integer")), Panel([], equal_aspect=True)]):
        figure = Figure("f", "", "", panels, linked="xy")
        assert render(figure, "pdf").startswith(b"%PDF")
        assert "NaN" not in to_json(figure)


def test_the_suffix_picks_the_format(tmp_path):
    assert save(map_figure(("a",)), tmp_path / "new" / "map.CSV").read_bytes() == b"label\r\na\r\n"
    with pytest.raises(BadSetting, match=r"'map\.jpg'.*\.pdf, \.svg"):
        save(map_figure(), tmp_path / "map.jpg")
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize(
    "values",
    [
        {"size": "poster"},
        {"font_size": 0},
        {"font_size": "big"},
        {"width": "85"},
        {"width": "8 furlongs"},
        {"height": -2},
        {"height": "nan"},
        {"font": "No Such Grotesk"},
        {"footnote": "maybe"},
    ],
)
def test_bad_options_are_refused(values):
    with pytest.raises(BadSetting, match=next(iter(values))):
        ExportOptions.from_dict(values)


def test_a_grid_too_wide_for_the_page_is_turned_and_keeps_its_pairs(sheet_of):
    panels = [Panel([], f"{data}{backbone}") for backbone in "xy" for data in "abcde"]
    sheet = sheet_of(Figure("f", "", "", panels, columns=5), "two-columns")
    titles = [axes.get_title("left") or axes.get_title() for axes in sheet.axes]
    assert titles == [f"{data}{backbone}" for data in "abcde" for backbone in "xy"]
    assert sheet.axes[0].get_gridspec().get_geometry() == (5, 2)


@pytest.mark.parametrize(
    ("options", "points"),
    [
        ({"width": "8.89cm", "height": "50.8 mm"}, (252, 144)),
        ({"size": "column", "height": 2.5}, (237.6, 180)),
        ({"size": "slide", "width": "480pt", "font_size": 9}, (480, 270)),
    ],
)
def test_a_pdf_has_exactly_the_size_that_was_asked_for(options, points):
    pdf = render(map_figure(panels=2), "pdf", ExportOptions(**options))
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", pdf).groups()
    assert tuple(map(float, box)) == pytest.approx(points)


@pytest.mark.parametrize("height", [1, 2.6])
def test_a_size_that_leaves_no_room_is_refused_and_not_drawn_in_a_heap(height):
    with pytest.raises(BadSetting, match="smaller font size"):
        render(charts(), "pdf", ExportOptions(height=height))


def test_the_headings_the_footnote_and_the_font_are_the_users(tmp_path):
    def svg(**options):
        save_figure(replace(map_figure(panels=2), legend_title="Outcome"), path, **options)
        return path.read_text("utf-8")

    path = tmp_path / "map.svg"
    own, changed = svg(), svg(headings="(a) few|(b) $many$", footnote=False, font="SERIF")
    assert all(f"<!-- {text} -->" in own for text in ("K = 20", "Outcome"))
    assert "approximate" in own
    assert "<!-- (b) $many$ -->" in changed
    assert "DejaVuSerif" in changed
    assert not re.search("K = 2|approximate|DejaVuSans", changed)
    assert "K = 2" not in svg(headings="")
    with pytest.raises(BadSetting, match="2 for this figure, not 1"):
        svg(headings=["(a)"])


def test_a_pair_of_maps_is_stacked_in_one_column_and_markers_follow_their_panel(sheet_of):
    def diameter(sheet):
        return sheet.axes[0].collections[0].get_sizes()[0] ** 0.5

    stacked, alone = sheet_of(map_figure(panels=2)), sheet_of(map_figure())
    assert stacked.axes[0].get_gridspec().get_geometry() == (2, 1)
    assert diameter(stacked) == diameter(alone)
    halves, whole = (sheet_of(map_figure(panels=count), "two-columns") for count in (2, 1))
    assert diameter(halves) < 0.75 * diameter(whole)
    assert diameter(halves) == pytest.approx(diameter(alone), rel=0.1)


UNHEARD_OF = "\U00030ede"
"""A Chinese character of the newest block, which no usual font has."""


@pytest.fixture
def install_font(tmp_path, monkeypatch):
    """Hide the machine's fonts. The function installs one, as if after Matplotlib listed them."""
    manager, found = font_manager.fontManager, []
    own = [entry for entry in manager.ttflist if matplotlib.get_data_path() in entry.fname]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: found)

    def forget():
        fonts._files.cache_clear()
        fonts.covering.cache_clear()
        manager._findfont_cached.cache_clear()

    def install():
        pen, builder = TTGlyphPen(None), FontBuilder(1000)
        pen.moveTo((0, 0))
        pen.lineTo((500, 800))
        pen.lineTo((900, 0))
        pen.closePath()
        glyphs = dict.fromkeys([".notdef", "noodle"], pen.glyph())
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({ord(UNHEARD_OF): "noodle"})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": "Noodle", "styleName": "Regular", "psName": "Noodle"})
        builder.setupOS2()
        builder.setupPost()
        builder.save(tmp_path / "noodle.ttf")
        found.append(str(tmp_path / "noodle.ttf"))
        forget()

    forget()
    yield install
    forget()


def test_any_installed_font_draws_chinese_and_without_one_there_is_one_notice(
    install_font, tmp_path, caplog, recwarn
):
    figure = map_figure((UNHEARD_OF, "b"))
    save(figure, tmp_path / "boxes.pdf")
    assert len(caplog.messages) == 1
    assert f"such as {UNHEARD_OF}, so they are drawn as boxes" in caplog.text
    assert not notice(figure, "html")
    assert not notice(replace(map_figure(), caption=UNHEARD_OF), "png")

    install_font()
    caplog.clear()
    pdf = save(figure, tmp_path / "letters.pdf").read_bytes()
    assert b"+Noodle" in pdf
    assert b"LastResort" not in pdf
    assert caplog.messages == []
    assert not recwarn.list


def test_a_chinese_title_wraps_within_one_column(sheet_of, recwarn):
    sheet = sheet_of(replace(map_figure(), title="中文" * 30))
    assert sheet.texts[0].get_window_extent().x1 <= sheet.bbox.x1
