"""Running pages without a browser."""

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
