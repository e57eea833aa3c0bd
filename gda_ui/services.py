"""What outlives a page and a visitor: the store, the workers, and the loaded engine."""

import gc
import threading
import time
from importlib import import_module

import streamlit as st

from gda_core.classroom.visitors import expire
from gda_core.jobs import warm_up as warming
from gda_core.jobs.pool import Pool, usable_cores
from gda_core.runs.store import Store
from gda_ui import visitor

MAX_WORKERS = 8
CLASSROOM_WORKERS = (2, 4)
"""At least two, so that one is left beside any long job; at most four, for the sake of memory."""
TIDYING_SECONDS = 600


def _workers() -> int:
    if visitor.caps() is None:
        return min(usable_cores(), MAX_WORKERS)
    fewest, most = CLASSROOM_WORKERS
    return min(max(usable_cores() - 1, fewest), most)


training_pool = Pool(_workers(), warming.for_training)
map_pool = Pool(1, warming.for_maps)
"""UMAP has a worker of its own, so that its minute of compiling never holds up training."""

_engine_lock = threading.Lock()
_engine_ready = threading.Event()


def store() -> Store:
    """The visitor's store. Call it during a page's run, where the visitor is known."""
    return visitor.store()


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


def _load_engine() -> None:
    with _engine_lock:
        if _engine_ready.is_set():
            return
        for module in ("gda_ui.current", "gda_core.studies.sharing"):
            import_module(module)
        # The server only multiplies small matrices, on which more threads are slower.
        import_module("threadpoolctl").threadpool_limits(1)
        import_module("torch").set_num_threads(1)
        gc.freeze()  # Spares every later collection a walk through all of torch.
        _engine_ready.set()
    map_pool.start()  # Last, because the first picture needs the other two and not this one.
    threading.Thread(target=_keep_tidy, args=[Store.default()], daemon=True).start()


def _keep_tidy(common: Store) -> None:
    while True:
        expire(common)
        common.tidy()
        time.sleep(TIDYING_SECONDS)
