"""What each augmenter does to a graph, and where its outputs land."""

from gda_ui import navigation, settings_forms, state, trainer, widgets
from gda_ui.augmenters import views as augmenter_views
from gda_ui.run_heading import run_heading

navigation.guard()
heading = run_heading if state.get("augmenters") == "map" else widgets.heading
heading("Augmenters", "See what each method does to real graphs.")

VIEWS = {"graph": "One graph", "map": "On the map", "all": "All methods"}
view = widgets.choice(
    "View", "augmenters", VIEWS, "graph", buttons=True, label_visibility="collapsed"
)
if view != "all":
    settings_forms.need_graphs("An augmenter")
if view == "graph":
    augmenter_views.show_example()
elif view == "map":
    augmenter_views.show_landing(trainer.needed_run())
else:
    augmenter_views.show_catalogue()
