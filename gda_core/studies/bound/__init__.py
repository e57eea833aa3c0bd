"""The generalisation bound of a run, and the distances that it charges for."""

from gda_core.studies.bound.api import (
    VIEWS,
    as_in,
    bound,
    check_bound,
    compared_by_default,
    estimate,
    own_method,
)
from gda_core.studies.bound.curves import (
    AUGMENTATIONS,
    DELTAS,
    FEWEST_GRAPHS,
    Augmentation,
    Bound,
    BoundSettings,
    Curve,
    main_setting,
)
from gda_core.studies.bound.distances import GraphMetric
from gda_core.studies.bound.figures import (
    NOT_PROVED,
    complexity_figure,
    distances_figure,
    slack_text,
    terms_figure,
    verdict,
)
from gda_core.studies.bound.method_distances import Distances
