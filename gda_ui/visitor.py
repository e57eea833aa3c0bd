"""Who is visiting. In a classroom, a secret in a cookie tells one visitor from another."""

import os
import re
import secrets
from functools import lru_cache
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gda_core.classroom.caps import CLASSROOM, Caps
from gda_core.classroom.visitors import VisitorStore
from gda_core.runs.store import Store

COOKIE = "gda_visitor"

_COOKIE_SECONDS = 30 * 24 * 3600


def caps() -> Caps | None:
    """What a visitor may ask for; None outside a classroom."""
    return VisitorStore.caps if os.environ.get(CLASSROOM) else None


def arrive() -> None:
    """Called at the start of every run of every page."""
    if caps() is None:
        return
    _store().touch()
    # Streamlit cannot set a cookie, so the page does. The secret must never enter the address.
    cookie = f"{COOKIE}={_secret()}; Path=/; Max-Age={_COOKIE_SECONDS}; SameSite=Lax"
    st.html(
        '<div class="gda-visitor"><style>.stElementContainer:has(.gda-visitor) {display: none}'
        f'</style><script>document.cookie = "{cookie}"</script></div>',
        unsafe_allow_javascript=True,
    )


def store() -> Store:
    return Store.default() if caps() is None else _store()


def check(name: str, value: Any) -> None:
    """Raise if this value of a setting is above a classroom's cap."""
    if (limits := caps()) is not None:
        limits.check({name: value})


def highest(name: str, high: float) -> float:
    """Where the control of a setting ends."""
    cap = limits.highest(name) if (limits := caps()) is not None else None
    return high if cap is None else min(high, cap)


def without_paths(text: str) -> str:
    """In a classroom, no message says where anything lies on the server."""
    is_safe = caps() is None or ("/" not in text and "\\" not in text)
    return text if is_safe else _store().without_paths(text)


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
