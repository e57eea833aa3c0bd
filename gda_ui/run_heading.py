"""The heading of a page that shows the current run."""

from gda_core.text import settings_text
from gda_ui import current, widgets


def run_heading(title: str, purpose: str) -> None:
    """It names the run by its id, its data, its network and every setting off its default."""
    if (run := current.stored_run()) is not None:
        about = ", ".join(filter(None, [run.spec.title, settings_text(run.spec.changed())]))
        purpose = f"Run {run.id[:6]}: {about}. {purpose}"
    widgets.heading(title, purpose)
