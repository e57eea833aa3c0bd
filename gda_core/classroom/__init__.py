"""Serving a class: a private store for each visitor, and caps on what one may ask for."""
