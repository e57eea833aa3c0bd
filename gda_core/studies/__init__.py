"""One folder for each feature. A folder's `__init__` is its interface."""
