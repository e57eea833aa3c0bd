"""The map of a run's embeddings: projections, ellipses, colours and the choice of K."""

from gda_core.studies.map.colours import influence_shading
from gda_core.studies.map.em_state import em_class, em_progress
from gda_core.studies.map.figure import Component, Pane, Spot, map_figure, tear_note
from gda_core.studies.map.frames import (
    K_LABEL,
    can_be_partial,
    partial_figure,
    tunable_figure,
    with_selection,
)
from gda_core.studies.map.gestures import added, component_of, merged, moved, resized
from gda_core.studies.map.projection import MapSettings, Projection, fit_pca, nearest
from gda_core.studies.map.readouts import component_facts, em_blocks, influence_inset
from gda_core.studies.map.saved_views import save_with_view, saved_view
from gda_core.studies.map.scan_figure import choose_k
from gda_core.studies.map.scores import score_notes, score_table
from gda_core.studies.map.stored_maps import stored_umap, submit_umap, umap_key
from gda_core.studies.map.view import COLUMN, LAYERS, MapView
