"""The Start page's tour: two cases in which augmentation helps, and one in which it does not."""

from gda_core.studies.tour.picked import PICKED, TourCase, cases
from gda_core.studies.tour.result import TourResult
