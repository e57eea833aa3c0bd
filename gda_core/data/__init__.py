"""Graph sets: reading, generating, splitting, encoding and corrupting them. No torch here."""

TASKS: tuple[str, ...] = ("classes", "number")
"""What a label can be."""
