"""The Corruption page."""
