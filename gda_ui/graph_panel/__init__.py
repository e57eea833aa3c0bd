"""The panel beside the map: a graph to find, look at and edit, or a sample turned into one."""

from gda_ui.graph_panel.address import active, pick
from gda_ui.graph_panel.views import show

__all__ = ["active", "pick", "show"]
