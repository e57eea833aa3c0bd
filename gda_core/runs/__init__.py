"""A run: what decides it, how it is computed, and where it is kept."""
