"""Which samples, training graphs and augmented graphs help, and by how much."""

from gda_core.studies.influence.api import (
    Influence,
    augmenter_of,
    influence,
    of_head,
    of_network,
    score,
)
from gda_core.studies.influence.figures import (
    CONVERGED,
    SPLITS,
    effect_sentence,
    grid_figure,
    overlay_figure,
    refits_text,
    solver_text,
)
from gda_core.studies.influence.head import HeadInfluence, InfluenceSettings, on_text
from gda_core.studies.influence.network import NetworkInfluence
from gda_core.studies.influence.on_the_map import Places, samples_figure
from gda_core.studies.influence.solver import SolverSettings
