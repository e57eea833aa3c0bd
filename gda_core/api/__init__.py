"""What pages, notebooks and the command line call. `gda_core` itself exports the public part."""
