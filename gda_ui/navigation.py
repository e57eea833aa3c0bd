"""The list of pages, and the frame that each one runs in."""

from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NoReturn

import streamlit as st

from gda_core.errors import GdaError
from gda_ui import hosting, presenting, services, state

SECTIONS = {
    "": [("start", "home")],
    "Explore": [
        ("data", "hub"),
        ("train", "model_training"),
        ("mixture", "bubble_chart"),
        ("influence", "ssid_chart"),
        ("corruption", "broken_image"),
    ],
    "More": [
        ("compare", "balance"),
        ("shift", "move_up"),
        ("predict", "online_prediction"),
        ("runs", "history"),
        ("lessons", "school"),
    ],
}
"""Each page's name, which is also its file and its address, and its icon."""
FROM_LESSONS = [("augmenters", "auto_fix_high"), ("bound", "functions")]
ARRIVAL_NOTE = "arrival-note"
"""Under this name in the session, a sentence for the next page to show once."""
ASSETS = Path(__file__).with_name("assets")
_inside = ContextVar("inside", default=False)


class _PageEnded(BaseException):
    """Unlike `st.stop`, it lets the frame around the page be finished."""


def run() -> None:
    st.set_page_config(
        "GDA Explorer", str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=210
    )
    pages = {section: [_page(*page) for page in listed] for section, listed in SECTIONS.items()}
    page = st.navigation(
        [*chain(*pages.values()), *(_page(*page) for page in FROM_LESSONS)], position="hidden"
    )
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(_style())
    hosting.arrive()
    state.sync(page.url_path or "start")
    presenting.apply()
    rail = presenting.on()
    with st.sidebar:
        for section, listed in pages.items():
            with st.container(gap="xxsmall"):
                if section:
                    st.caption(section)
                for link in listed:
                    st.page_link(link, width="stretch", help=link.title if rail else None)
        presenting.controls()
    if note := st.session_state.pop(ARRIVAL_NOTE, ""):
        st.toast(note, icon=":material/school:", duration="long")
    token = _inside.set(True)
    placed = services.LOADING_PLACE.set(st.empty())
    try:
        if page.url_path:  # Only the Start page does without the engine.
            services.wait_for_engine()
            services.load_plugins()
        page.run()
    except _PageEnded:
        pass
    except GdaError as error:
        services.wait_for_engine()
        from gda_ui.widgets import escaped

        st.error(escaped(error), icon=":material/error:")
    finally:
        _inside.reset(token)
        services.LOADING_PLACE.reset(placed)
        services.warm_up()
    _show_changed_settings()


def guard() -> None:
    """Every page starts with this, since a deep link to a fresh server skips app.py."""
    if not _inside.get():
        run()
        st.stop()


def go(page: str, choices: Mapping[str, Any]) -> None:
    """Change page, adding to the visitor's choices rather than replacing them as a link would."""
    state.update(choices, page)
    st.switch_page(f"pages/{page}.py")


def scroll(view: str, to: Literal["start", "end"]) -> None:
    """Scroll the page whenever `view` changes."""
    with st.container(key="scroller"):
        _scroller()(key="scroll", data={"view": view, "to": to})


def end_page() -> NoReturn:
    raise _PageEnded


def _show_changed_settings() -> None:
    """Every page names the changed settings that it uses, wherever they were chosen."""
    if not (used := state.in_use()):
        return
    from gda_ui.inputs import suggested
    from gda_ui.widgets import escaped

    if not (used := {name: words for name, words in used.items() if name not in suggested()}):
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="changed"):
        st.caption(f"**Changed:** {escaped(' · '.join(used.values()))}")
        st.button("Reset", type="tertiary", on_click=state.update, args=[dict.fromkeys(used)])


@cache
def _scroller() -> Any:
    script = (ASSETS / "scroll.js").read_text("utf-8")
    return st.components.v2.component("gda_scroll", js=script, isolate_styles=False)


@cache
def _style() -> str:
    """The shared rules, and then those of single pages."""
    sheets = sorted(ASSETS.glob("*.css"), key=lambda path: (path.stem != "style", path.stem))
    rules = (path.read_text("utf-8") for path in sheets if path.stem != "present")
    return f"<style>{''.join(rules)}</style>"


def _page(name: str, icon: str) -> st.Page:
    return st.Page(
        f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:", default=name == "start"
    )
