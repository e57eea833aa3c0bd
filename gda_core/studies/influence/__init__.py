"""Which samples, training graphs and augmented graphs help, and by how much."""

from gda_core.studies.influence.api import Influence, influence, score
from gda_core.studies.influence.density import TAILS
from gda_core.studies.influence.figures import (
    CONVERGED,
    grid_figure,
    influence_figure,
    network_figure,
    overlay_figure,
    refits_figure,
    refits_text,
    solver_text,
    suspects_figure,
)
from gda_core.studies.influence.head import HeadInfluence, InfluenceSettings, on_text, share_helping
from gda_core.studies.influence.network import NetworkInfluence
from gda_core.studies.influence.solver import SolverSettings
