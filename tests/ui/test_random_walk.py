"""Whatever was clicked before, a page shows what a fresh load of its address shows."""

import os
import random
import re

import pytest

import gda_core as gda
from gda_ui.navigation import FROM_LESSONS, SECTIONS
from tests.pages import after_jobs, live_views, open_page, rerun, text_of

pytestmark = pytest.mark.slow

PAGES = [name for listed in (*SECTIONS.values(), FROM_LESSONS) for name, _ in listed]
STEPS_ON_A_PAGE = 4
SLOW = re.compile(
    "download|UMAP|umap|GAN|Mixup|GeoMix|CMNIST|HIV|DD|BBBP|IMDB|PROTEINS|ChEMBL|Distances|Strong"
)
"""Options that would download or compute for long."""
FIXED = re.compile("Epochs|Present|Lesson|Depth|Width|Batch size|Graphs")
"""Controls that would."""


def moves(app, rng):
    """For each control, a new state as the browser would report it."""
    for box in app.selectbox:
        yield box, {"string_value": rng.choice([o for o in box.options if not SLOW.search(o)])}
    for group in app.button_group:
        chosen = rng.choice([option for option in group.options if not SLOW.search(option)])
        yield group, {"string_array_value": {"data": [chosen]}}
    for toggle in app.toggle:
        yield toggle, {"bool_value": not toggle.value}
    for slider in app.slider:
        stepped = min(max(slider.value + rng.choice([-1, 1]) * slider.step, slider.min), slider.max)
        yield slider, {"double_array_value": {"data": [round(stepped, 6)]}}


def changed(app, widget, new):
    states = app._tree.get_widget_states()
    kept = [one for one in states.widgets if one.id != widget.id]
    app._run(type(states)(widgets=[*kept, {"id": widget.id, **new}]))
    assert not app.exception, app.exception
    return app


def settled(app):
    """With all jobs done, and those that they lead to."""
    return after_jobs(after_jobs(app))


def view_of(app):
    """Its words, its controls, its tables and its figures."""
    widgets = (*app.selectbox, *app.button_group, *app.toggle, *app.slider, *app.multiselect)
    sent = (data for _, data in live_views(app).values())
    return [
        *text_of(app).splitlines(),
        *sorted(f"{widget.label}: {widget.value}" for widget in widgets),
        *(one.proto.body for one in app.get("html") if "<table" in one.proto.body),
        *(f"{one['key']}: {hash(one['frame']['figure'])}" for one in sent if "frame" in one),
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("GDA_WALKS", "1"))))
def test_a_walk_over_pages_and_controls(store, seed):
    rng, trail = random.Random(seed), []
    run = gda.run("MUTAG", "none", epochs=5)
    app = open_page("train", run=run.id, epochs=5, projection="pca")
    for page in rng.sample(PAGES, len(PAGES)):
        app = settled(rerun(app.switch_page(f"pages/{page}.py")))
        for _ in range(STEPS_ON_A_PAGE):
            offered = [
                m for m in moves(app, rng) if not (FIXED.search(m[0].label) or m[0].disabled)
            ]
            if not offered:
                break
            widget, new = rng.choice(offered)
            trail.append((page, widget.label, new))
            app = settled(changed(app, widget, new))
            address = {
                name: value[0] if isinstance(value, list) else value
                for name, value in app.query_params.items()
            }
            walked, fresh = view_of(app), view_of(open_page(page, **address))
            assert walked == fresh, f"{set(walked) ^ set(fresh)} after {trail[-3:]} at {address}"
    assert len(trail) > 2 * len(PAGES)
