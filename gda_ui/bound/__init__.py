"""The Bound page."""
