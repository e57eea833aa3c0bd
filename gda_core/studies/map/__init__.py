"""The map of a run's embeddings: projections, ellipses, colours and the choice of K."""

from gda_core.studies.map.colours import influence_shading
from gda_core.studies.map.figure import Pane, Spot, gliding_layers, map_figure
from gda_core.studies.map.projection import MapSettings, Projection, fit_pca, nearest
from gda_core.studies.map.saved_views import save_with_view, saved_view
from gda_core.studies.map.scan_figure import choose_k
from gda_core.studies.map.stored_maps import stored_umap, submit_umap, umap_key
from gda_core.studies.map.view import COLUMN, LAYERS, MapView
