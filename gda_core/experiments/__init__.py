"""Runs: what they are, how they are computed, where they are kept, and the jobs that do it."""
