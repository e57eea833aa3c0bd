"""A user's own methods and models: from objects, from files, and from installed packages."""
