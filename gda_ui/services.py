"""What outlives a page and a visitor: the store, the workers, and the loaded engine."""

import gc
import threading
import time
from contextvars import ContextVar
from importlib import import_module

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gda_core.jobs import warm_up as warming
from gda_core.jobs.pool import Pool
from gda_core.runs.store import Store
from gda_ui.hosting import hosting, tidy
from gda_ui.hosting import store as store

TIDYING_SECONDS = 600

training_pool = Pool(hosting().workers, warming.for_training, hosting().niceness)
map_pool = Pool(1, warming.for_maps, hosting().niceness)
"""UMAP has a worker of its own, so that its compiling never holds up training."""

LOADING_PLACE: ContextVar[DeltaGenerator | None] = ContextVar("loading place", default=None)
"""Every run of a page keeps it free. A bar that took a place in the first run only would shift all
that follows it, and the browser would rebuild those sliders and plots under the visitor's hand."""

_engine_lock = threading.Lock()
_engine_ready = threading.Event()


def warm_up() -> None:
    """Start the workers and load the engine, without waiting for either."""
    training_pool.start()
    if not _engine_ready.is_set():
        threading.Thread(target=_load_engine, daemon=True).start()


def wait_for_engine() -> None:
    """Pages import only after this, because two threads importing torch can trip each other."""
    if not _engine_ready.is_set():
        warm_up()
        with st.spinner("Loading the engine"):
            _load_engine()


def load_plugins() -> None:
    """Those that the server was started with. A visitor can name none."""
    import_module("gda_core.methods.plugins.registering").load_plugins()


def _load_engine() -> None:
    with _engine_lock:
        if _engine_ready.is_set():
            return
        for module in ("gda_ui.trainer", "gda_core.studies.sharing"):
            import_module(module)
        # The server only multiplies small matrices, on which more threads are slower.
        import_module("threadpoolctl").threadpool_limits(1)
        import_module("torch").set_num_threads(1)
        if import_module("gda_core.training.device").device_names() != ["cpu"]:
            sharing = import_module("gda_core.jobs.sweeps.executors").gpu_workers()
            training_pool.workers = min(training_pool.workers, sharing)
        gc.freeze()  # Spares every later collection a walk through all of torch.
        _engine_ready.set()
    map_pool.start()  # Last, because the first picture needs the other two and not this one.
    threading.Thread(target=_keep_tidy, args=[Store.default()], daemon=True).start()


def _keep_tidy(common: Store) -> None:
    while True:
        tidy(common)
        time.sleep(TIDYING_SECONDS)
