"""Whom the app serves: one user, or a classroom. No other part of the app knows which.

In a classroom, a secret in a cookie tells one visitor from another.
"""

import os
import re
import secrets
from dataclasses import dataclass
from functools import lru_cache

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gda_core.classroom.limits import CLASSROOM, KEPT_HOURS
from gda_core.classroom.visitors import VisitorStore, expire
from gda_core.jobs.pool import usable_cores
from gda_core.runs.store import Store

COOKIE = "gda_visitor"

_COOKIE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Hosting:
    workers: int = min(usable_cores(), 8)
    niceness: int = 0
    poll_seconds: float = 0.5
    idle_duty: float = 1.0
    """The share of its time that the server may spend on work that nobody waits for yet."""
    cache_factor: int = 1
    """Caches in memory hold this many times what one user needs."""
    reads_paths: bool = True
    about_uploads: str = ""
    about_runs: str = "Everything that you have trained, kept on this machine."
    why_absent: str = "It was deleted, or it is on another machine."


_ALONE = Hosting()
_CLASS = Hosting(
    # At least two, so that one is left beside any long job; at most four, for the sake of memory.
    workers=min(max(usable_cores() - 1, 2), 4),
    niceness=5,  # A class's pages come before its training.
    poll_seconds=1.5,
    idle_duty=0.25,
    cache_factor=4,
    reads_paths=False,
    about_uploads="Other visitors cannot see your files, or the runs made from them. "
    f"They are deleted {KEPT_HOURS} hours after your last visit.",
    about_runs="The class shares its runs on built-in data. The others are only yours.",
    why_absent="It is another visitor's, or it was deleted or has expired.",
)


def hosting() -> Hosting:
    return _CLASS if os.environ.get(CLASSROOM) else _ALONE


def store() -> Store:
    """The visitor's store. Call it during a page's run, where the visitor is known."""
    return _store() if hosting() is _CLASS else Store.default()


def tidy(common: Store) -> None:
    expire(common)
    common.tidy()


def arrive() -> None:
    """Called at the start of every run of every page."""
    if hosting() is _ALONE:
        return
    _store().touch()
    # Streamlit cannot set a cookie, so the page does. The secret must never enter the address.
    cookie = f"{COOKIE}={_secret()}; Path=/; Max-Age={_COOKIE_SECONDS}; SameSite=Lax"
    st.html(
        '<div class="gda-visitor"><style>.stElementContainer:has(.gda-visitor) {display: none}'
        f'</style><script>document.cookie = "{cookie}"</script></div>',
        unsafe_allow_javascript=True,
    )


def without_paths(text: str) -> str:
    """In a classroom, no message says where anything lies on the server."""
    return _store().without_paths(text) if hosting() is _CLASS else text


def _store() -> VisitorStore:
    return _store_in(os.environ.get("GDA_HOME"), _secret())


@lru_cache(maxsize=256)
def _store_in(home: str | None, secret: str) -> VisitorStore:
    """A page asks a dozen times, and finding the default store asks the disk."""
    return VisitorStore.of(Store.default(), secret)


def _secret() -> str:
    if get_script_run_ctx(suppress_warning=True) is None:
        return ""  # Outside a page's run nobody is known, and only what is shared can be seen.
    if COOKIE not in st.session_state:
        given = str(st.context.cookies.get(COOKIE))
        known = re.fullmatch("[0-9a-f]{32}", given)
        st.session_state[COOKIE] = given if known else secrets.token_hex(16)
    return str(st.session_state[COOKIE])
