"""Covariate shift: its measure, a method's masks, and their figures."""

from gda_core.studies.shift.api import ShiftResult, shift, shift_spec
from gda_core.studies.shift.figures import (
    bases_figure,
    examples_figure,
    gaps_figure,
    principles_figure,
    sides_figure,
)
from gda_core.studies.shift.gcs import Shift, ShiftSettings
from gda_core.studies.shift.mask_figures import auc_figure, masks_by_epoch, masks_figure, masks_note
from gda_core.studies.shift.measurements import FOR_AUGMENTERS, YIELD_GRAPHS, Measured, ShiftStudy
from gda_core.studies.shift.run_figures import legible
from gda_core.studies.shift.snapshots import MASKING, RunMasks
