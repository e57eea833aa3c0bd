"""The figures of a data set and of a training."""

from gda_core.studies.overview.dataset import dataset_figure
from gda_core.studies.overview.learning_curves import training, training_figure, with_small_map
