"""Batches, backbones and the linear head."""
