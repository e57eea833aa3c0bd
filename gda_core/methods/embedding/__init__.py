"""Methods that draw new embeddings from a density and refit the head on them."""
