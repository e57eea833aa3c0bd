"""Making the site, and writing it to a folder or a zip."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gda_core import __version__
from gda_core.errors import BadSetting
from gda_core.files import atomic, digest
from gda_core.jobs.study import CachedStudy
from gda_core.methods.embedding.mixture import one_thread
from gda_core.progress import Progress, Step, silent
from gda_core.runs.prepared import graphs_of
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.lessons import MATERIALS, Course
from gda_core.studies.map import COLUMN, saved_view
from gda_core.studies.publish import markup
from gda_core.studies.publish.contents import SitePage, lesson_pages, run_pages
from gda_core.text import plural

MOST_BYTES = 25_000_000
NO_DATA = "It holds none of your data, only public and generated graphs."
_PAGES = ("mixture", "corruption", *(f"lesson-{number}" for number in range(1, 9)))


@dataclass(frozen=True, eq=False, repr=False)
class SiteFiles:
    files: Mapping[str, bytes]
    holds: str
    """What of the user's data is in it."""

    def __repr__(self) -> str:
        return f"<Site of {len(self.files)} files, {self.size / 1e6:.1f} MB. {self.holds}>"

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    def zipped(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in self.files.items():
                archive.writestr(name, data)
        return content.getvalue()


@dataclass(frozen=True)
class Site(CachedStudy[SiteFiles]):
    """A run's map and corruption, or else a course's with its lessons."""

    file = "site.npz"

    run: RunResult | None
    course: Course | None = None
    view: str = ""
    """Stands for the run's saved view, which the map follows."""

    @classmethod
    def of(cls, run: RunResult, store: Store) -> "Site":
        return cls(run, view=digest(saved_view(run.id, store).to_dict()))

    @property
    def key(self) -> str:
        course = self.course and [self.course.spec.id, self.course.size_name]
        return digest("site", __version__, self.run and self.run.id, course, self.view)

    @property
    def title(self) -> str:
        return "The site"

    def measure(self, store: Store, progress: Progress) -> dict[str, Any]:
        run, course = self.run, self.course
        if course is not None:
            for material in MATERIALS.values():
                if not material.ready(course):
                    material.compute(course, progress)
        if run is None:
            assert course is not None
            run = course.run
        progress(Step("Drawing"))
        with one_thread():
            pages = [*run_pages(run, store, progress), *(lesson_pages(course) if course else ())]
            pages, files = _within_the_limit(pages)
        title, holds = "Data augmentation for GNNs", NO_DATA
        if self.run is not None:
            title, holds = run.spec.title, _holds(run, pages, store)
        files["index.html"] = markup.index_html(title, pages, holds if self.run else "")
        return {name: np.frombuffer(data, "B") for name, data in files.items()} | {
            "holds": np.array(holds)
        }

    def result(self, content: Mapping[str, Any]) -> SiteFiles:
        files = {name: data.tobytes() for name, data in content.items() if name != "holds"}
        return SiteFiles(files, str(content["holds"]))


def publish(
    out: str | Path,
    run: RunResult | str | None = None,
    *,
    size: str = "full",
    store: Store | None = None,
    progress: Progress = silent,
) -> SiteFiles:
    """Write a static site, which works from a disk or any web host with no server.

    Parameters
    ----------
    out
        A folder that is new or empty, or that holds an earlier site.
    run
        A run, or its id, whose map and corruption are shown. By default the site has the demo's,
        and the lessons.
    size
        `full`, or `small` for a quick trial of the lessons on undertrained networks.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.

    Returns
    -------
    SiteFiles
        With its `size` in bytes, and `holds`, which says what of your data is in it.
    """
    store, folder = store or Store.default(), Path(out).expanduser()
    _check_folder(folder)
    site = (
        Site(None, Course.open(store, size))
        if run is None
        else Site.of(open_run(run, store), store)
    )
    published = site.compute(store, progress)
    for name, data in published.files.items():
        with atomic(folder / name) as scratch:
            scratch.write_bytes(data)
    for name in {f"{page}.html" for page in _PAGES} - published.files.keys():
        (folder / name).unlink(missing_ok=True)  # An earlier site's, which may hold other data.
    return published


def _check_folder(folder: Path) -> None:
    index = folder / "index.html"
    if not folder.exists() or (index.is_file() and markup.MARK.encode() in index.read_bytes()):
        return
    if not folder.is_dir() or any(not one.name.startswith(".") for one in folder.iterdir()):
        raise BadSetting(f"{folder} holds other files than a site of ours. Name a new folder.")


def _within_the_limit(pages: list[SitePage]) -> tuple[list[SitePage], dict[str, bytes]]:
    """The largest page gives up frames and drawings until all fit."""

    def written(at: int) -> bytes:
        return markup.page_html(pages[at], pages[at + 1] if at + 1 < len(pages) else None)

    shared, texts = markup.shared_files(), list(map(written, range(len(pages))))
    while sum(map(len, [*shared.values(), *texts])) > 0.99 * MOST_BYTES:
        page = pages[at := int(np.argmax(list(map(len, texts))))]
        if all(len(view.animation.frames) == 1 and not view.cards for view in page.views):
            raise BadSetting("This run's map alone is too large for a site. Export it as a figure.")
        pages[at] = replace(page, views=[view.halved() for view in page.views])
        texts[at] = written(at)
    return pages, shared | {
        f"{page.name}.html": text for page, text in zip(pages, texts, strict=True)
    }


def _holds(run: RunResult, pages: list[SitePage], store: Store) -> str:
    graphs, view = graphs_of(run, store), saved_view(run.id, store)
    drawn = [max(len(one.graphs) for one in page.views) for page in pages]
    places = zip(drawn, ("on the map", "under corruption"), strict=False)
    drawings = " and ".join(f"{plural(count, 'graph')} {where}" for count, where in places if count)
    return (
        f"From {graphs.name}, the site holds the name, label, prediction and place of each point "
        "on the map"
        + (", and the column that colours it" if view.colour.startswith(COLUMN) else "")
        + (f". It holds drawings of {drawings}." if drawings else ".")
    )
