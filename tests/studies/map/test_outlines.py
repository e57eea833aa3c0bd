"""What the outlines on a real UMAP map hold."""

import numpy as np
import pytest
from matplotlib.path import Path

import gda_core as gda
from gda_core.methods.embedding.mixture import common_scale
from gda_core.plotting.description import Outlines, Points
from gda_core.studies.map import MapView, Pane, map_figure
from gda_core.studies.map.projection import fit_umap


def check_outlines(name, ks, **training):
    graphs = gda.load(name)
    run = gda.run(graphs, "none", **training)
    projection, real = fit_umap(run.embeddings), len(graphs)
    floor = 1e-3 * common_scale(run.embedded("train").points) ** 2
    for k in ks:
        tuned = gda.tune(run, k=k, head_epochs=1)
        (panel,) = map_figure([Pane(tuned, graphs, projection)], MapView()).panels
        for label, mixture in tuned.mixtures.items():
            own = [layer for layer in panel.layers if layer.colour == label]
            (outlines,) = (layer for layer in own if isinstance(layer, Outlines))
            (samples,) = (one for one in own if isinstance(one, Points) and one.symbol == "cross")
            assert set(outlines.names) == set(map(str, range(len(mixture))))
            corners = np.vstack(outlines.shapes)
            for axis, values in zip((panel.x, panel.y), corners.T, strict=True):
                assert axis.range[0] < values.min() < values.max() < axis.range[1]

            components = tuned.samples.components[samples.ids // 4 - real]
            variances = np.einsum("kii->k", mixture.covariances) / mixture.means.shape[1]
            spread = variances[components] > 1.01 * floor  # The others sit on a single point.
            places = np.column_stack([samples.x, samples.y])[spread]
            inside = np.column_stack([Path(one).contains_points(places) for one in outlines.shapes])
            its_own = components[spread, None] == np.array(outlines.names, dtype=int)
            held = (inside & its_own).any(axis=1).mean(), inside.any(axis=1).mean()
            assert 0.75 <= held[0] <= held[1] <= 0.95, (k, label)


def test_outlines_hold_most_samples_on_mutag(store, monkeypatch):
    monkeypatch.delenv("GDA_DATA", raising=False)
    pytest.importorskip("grakel")
    check_outlines("MUTAG", range(1, 21), backbone="gin")


@pytest.mark.parametrize("name", ["PROTEINS", "IMDB-BINARY"])
def test_outlines_hold_most_samples_on_the_benchmarks(name, store, benchmark_data):
    check_outlines(name, range(1, 21), epochs=100)
