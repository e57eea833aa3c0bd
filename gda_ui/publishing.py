"""The button that makes a static site, and its download."""

from collections.abc import Callable

from streamlit.delta_generator import DeltaGenerator

from gda_core.studies.publish import Site
from gda_ui import jobs, services, widgets

_ABOUT = "A zip of web pages that work from a disk or any web host, with no server and no network."


def offer(site: Site, place: DeltaGenerator, before: Callable[[], object] | None = None) -> None:
    """The button goes to `place`, and the progress under it. `before` stores what is on screen."""
    store, pool = services.store(), services.training_pool
    job = pool.find(store, site.key)

    def start() -> None:
        if before is not None:
            before()
        site.submit(pool, store)

    if job is not None and job.state == "done" and (made := site.stored(store)) is not None:
        place.download_button(
            "Download the site",
            made.zipped,
            "gda-site.zip",
            "application/zip",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
        widgets.notices([f"Unpack it, and open index.html. {made.holds}"])
    elif job is not None and job.active:
        jobs.watch(job)
    elif job is not None and job.state != "done":
        jobs.ended(job, start)
    else:
        place.button(
            "Publish as a site",
            help=_ABOUT,
            on_click=jobs.reporting(start),
            icon=":material/public:",
        )
