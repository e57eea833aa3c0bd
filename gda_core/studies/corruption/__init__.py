"""A trained network under rising corruption: its maps, its curves, and a repair."""

from gda_core.studies.corruption.api import Robustness, corruption, measure, mixture_of, spec_beside
from gda_core.studies.corruption.folds import fall_over_folds, repair_over_folds
from gda_core.studies.corruption.frames import CorruptionView
from gda_core.studies.corruption.graphs import before_and_after, graph_figure
from gda_core.studies.corruption.results import Results
from gda_core.studies.corruption.settings import FIRST_RATE, CorruptionSettings, rate_text
from gda_core.studies.corruption.trials import Trial
