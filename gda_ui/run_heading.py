"""The heading of a page that shows the current run."""

from gda_core.runs.baseline import DEMO
from gda_core.text import settings_text
from gda_ui import current, widgets


def run_heading(title: str, purpose: str) -> None:
    """It names the run by its id, its data, its network and any setting that is not usual."""
    if (run := current.stored_run()) is not None:
        changed = run.spec.changed()
        changed = {} if changed == DEMO else {n: v for n, v in changed.items() if n != "backbone"}
        about = ", ".join(filter(None, [run.spec.title, settings_text(changed).replace("_", " ")]))
        purpose = f"Run {run.id[:6]}: {about}. {purpose}"
    widgets.heading(title, purpose)
