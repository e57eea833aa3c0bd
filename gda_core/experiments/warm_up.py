"""What a worker does while it waits for its first job. Importing this module costs nothing."""

from importlib import import_module


def for_training() -> None:
    # torch loads its compiler, for seconds, when the first optimiser is made.
    for module in ("gda_core.experiments.run_jobs", "torch._dynamo", "sklearn.mixture"):
        import_module(module)


def for_maps() -> None:
    import_module("gda_core.analysis.projection").warm_umap()
