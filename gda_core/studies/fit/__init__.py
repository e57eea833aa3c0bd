"""The best model for a user's data, and whether augmentation helped it."""

from gda_core.studies.fit.api import SPLIT_SETTINGS, BestModel, asked_for, fit, follow_up
from gda_core.studies.fit.budget import FitSettings
