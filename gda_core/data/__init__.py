"""Graph sets: reading, generating, splitting, encoding and corrupting them. No torch here."""
