"""The engine of GDA Explorer."""

__version__ = "0.1.0"
