"""Methods that act inside the network or its training step."""
