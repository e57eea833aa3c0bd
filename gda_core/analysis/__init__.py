"""What can be read from a fitted model: maps, ellipses, influence, distances and verdicts."""
