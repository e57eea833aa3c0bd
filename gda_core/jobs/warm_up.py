"""What a worker does while it waits for its first job. Importing this module costs nothing."""

from importlib import import_module


def for_training() -> None:
    import_module("gda_core.jobs.training")


def for_maps() -> None:
    import_module("gda_core.studies.map.projection").warm_umap()
