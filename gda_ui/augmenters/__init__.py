"""The Augmenters page."""
