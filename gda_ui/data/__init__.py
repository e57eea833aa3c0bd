"""The Data page, and the form that takes a file."""
