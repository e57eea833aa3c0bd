"""What an augmenter does to a graph, and where its graphs lie on the map."""

from gda_core.studies.augmenters.augmented import AugmentedSet
from gda_core.studies.augmenters.figures import example_figure, label_agreement, landing_figure
