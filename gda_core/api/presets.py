"""A preset's data size and settings, under the caller's own."""

from collections.abc import Iterable, Mapping
from typing import Any

from gda_core.api.data import read
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import for_split
from gda_core.data.motif import is_motif
from gda_core.data.splits import SplitSettings
from gda_core.experiments.presets import PAPER_GRAPHS, accepted, preset_settings
from gda_core.experiments.spec import DataRef, RunSpec
from gda_core.experiments.store import Store


def with_preset(
    preset: str | None,
    graphs: GraphSet,
    methods: Iterable[str],
    settings: Mapping[str, Any],
    store: Store,
) -> tuple[GraphSet, dict[str, Any]]:
    """The graphs that the chosen split divides, and `settings` on top of the preset's."""
    given = {key.strip().lower().replace("-", "_"): value for key, value in settings.items()}
    split = SplitSettings(given.get("split", "random")).split
    graphs = for_split(graphs, split, store.data)
    if preset == "paper" and is_motif(graphs):
        options = {"graphs": str(PAPER_GRAPHS), **graphs.origin}
        graphs = read(options.pop("source"), options, store=store)
    if not preset:
        return graphs, dict(settings)
    data = DataRef.of(graphs)
    offered = preset_settings(preset, data, split, molecules=graphs.smiles is not None)
    own = accepted((RunSpec(data).using(name) for name in methods), offered)
    free = {k: v for k, v in own.items() if not {k, k.rpartition(".")[2]} & given.keys()}
    return graphs, free | dict(settings)
