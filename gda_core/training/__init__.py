"""The one training loop, with its seeds, its device and its scores."""
