"""Running pages without a browser."""

import json
import time
from pathlib import Path

from streamlit.testing.v1 import AppTest

from gda_ui import services

APP = Path(__file__).parents[1] / "app.py"


def open_page(name, **url):
    """The page as a link with these parameters would open it, in the store that GDA_HOME names."""
    app = AppTest.from_file(str(APP), default_timeout=120)
    app.query_params.update({key: str(value) for key, value in url.items()})
    return rerun(app.switch_page(f"pages/{name}.py"))


def rerun(app):
    app.run()
    assert not app.exception, app.exception
    return app


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)


def key_of(app, name):
    """That of a choice's widget. It is another one after the choice was changed elsewhere."""
    return app.session_state[f"binding-{name}"].key


def live_views(app):
    protos = (one.proto for one in app.get("bidi_component"))
    views = [(one, json.loads(one.json)[0]) for one in protos if one.component_name == "gda_live"]
    return {data["key"]: (proto, data) for proto, data in views}


def live_view(app, key):
    """The element of the live view with this key, and what it was sent."""
    return live_views(app)[key]


def gesture(app, *reported, key="map"):
    """Run the page as it runs after this gesture in a live view."""
    proto, data = live_view(app, key)
    serial = data["answer"]["serial"] + 1
    message = {"client": "test", "serial": serial, "gestures": [[serial, *reported]]}
    message |= {"picked": {}, "wanted": [], "rerun": True, "version": None}
    states = app._tree.get_widget_states()
    states.widgets.add(id=proto.id, json_value=json.dumps({"message": message}))
    app._run(states)
    assert not app.exception, app.exception
    return app


def side_of(app, key="map"):
    """The side column of a live view: a line for each text, row, slider and inset."""

    def lines(block):
        if block["type"] == "Card":
            return [line for inner in block["blocks"] for line in lines(inner)]
        if block["type"] == "Table":
            return [" | ".join(row) for row in (block["header"], *block["rows"])]
        if block["type"] == "Slider":
            return [f"{block['label']} {block['texts'][block['at']]}"]
        return [" ".join(block[name] for name in ("text", "title", "detail") if name in block)]

    side = live_view(app, key)[1]["frame"]["side"]
    return "\n".join(line for block in side for line in lines(block))


def tick(app, *rows):
    """Tick rows of the page's first table, for its next run."""
    app.session_state[app.dataframe[0].key] = {"selection": {"rows": list(rows), "columns": []}}
    return app


def after_jobs(app):
    """Wait for the training workers, and run the page again."""
    deadline = time.monotonic() + 120
    while any(job.active for job in services.training_pool.jobs(services.store())):
        assert time.monotonic() < deadline, "a job never ended"
        time.sleep(0.05)
    return rerun(app)


def text_of(app):
    kinds = (
        "title",
        "subheader",
        "markdown",
        "caption",
        "info",
        "warning",
        "error",
        "success",
        "code",
    )
    return "\n".join(element.value for kind in kinds for element in getattr(app, kind))
