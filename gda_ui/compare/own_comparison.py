"""The visitor's own comparison on the Compare page: its form, and its result."""

from functools import cache

import streamlit as st

from gda_core.errors import BadSetting
from gda_core.plotting.description import Figure
from gda_core.studies.compare import Reproduction, differences_figure
from gda_ui import settings_forms, widgets
from gda_ui.compare import background, forms, value_lists, views
from gda_ui.export import show


def show_own_comparison() -> None:
    form, result = st.columns([1, 2.75], gap="medium")
    with form, st.container(gap="xsmall"):
        settings_forms.data_picker()
        also_on, chosen = forms.further_data(), forms.methods()
        left, right = st.columns([2, 3], gap="xsmall")
        with left:
            settings_forms.backbone()
        with right:
            forms.metric()
        repeats = st.container()
        left, right = st.columns(2, gap="xsmall")
        values = st.container()
        with st.container(horizontal=True, gap="xsmall"):
            button = st.container()
            controls, settings = forms.more(chosen)
        with repeats:
            forms.repeats()  # It follows the split, which is chosen under More.
        with left:
            settings |= forms.baseline([*chosen, *controls])
        with right:
            settings["vary"] = value_lists.varied(forms.stages(chosen), values)
        try:
            wanted = forms.job([*chosen, *controls], settings, also_on)
        except BadSetting as error:
            result.error(widgets.escaped(error), icon=":material/error:")
            return
        with button:
            background.run_button(wanted, width="stretch")
        st.caption(background.effort(wanted))
    with result, st.container(gap="xsmall"):
        if views.has_results(comparison := wanted.comparison()):
            views.show_comparison(comparison, wanted.command, "comparison")
            return
        views.show_plan(comparison)
        if not wanted.sweep.active:
            st.caption(
                "**Precomputed example,** not your settings: six methods on MUTAG, when the test "
                "graphs have lost a fifth of their edges."
            )
            show(_example(), key="example", height=views.height_of(_example()))
        views.show_method(wanted.command)


@cache
def _example() -> Figure:
    return differences_figure(Reproduction("when-test-removed", ["MUTAG"]).precomputed())
