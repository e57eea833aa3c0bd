"""Methods for test graphs that come from other environments than the training graphs."""
