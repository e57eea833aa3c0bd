"""A run with its data and its maps, as one file. `docs/sharing.md` describes the format."""
