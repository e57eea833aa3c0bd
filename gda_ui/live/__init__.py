"""The live view on a page. Its browser side is in `gda_core/plotting/browser/`."""

from gda_ui.live.component import live, mount, play, show_first
from gda_ui.live.exchange import OnGesture
from gda_ui.live.selection import Selection

__all__ = ["OnGesture", "Selection", "live", "mount", "play", "show_first"]
