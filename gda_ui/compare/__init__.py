"""The Compare and Corruption pages."""
