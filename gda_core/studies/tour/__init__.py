"""The Start page's tour: two cases in which augmentation helps, and one in which it does not."""

from gda_core.studies.tour.outcome import Outcome
from gda_core.studies.tour.picked import PICKED, Case, cases
