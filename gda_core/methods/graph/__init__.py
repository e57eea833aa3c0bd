"""Methods that make new graphs and then train as usual."""
