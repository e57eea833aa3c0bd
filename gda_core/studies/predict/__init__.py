"""Predictions for new graphs, and models as files."""

from gda_core.studies.predict.answers import Predictions
from gda_core.studies.predict.api import (
    check_model_path,
    export_model,
    load_model,
    model_of,
    predict,
    predictions,
)
from gda_core.studies.predict.causes import causes_figure
from gda_core.studies.predict.ensemble import Ensemble
from gda_core.studies.predict.figures import (
    own_projection,
    predictions_map,
    summary_text,
)
from gda_core.studies.predict.model import Model
from gda_core.studies.predict.model_file import model_bytes, read_model
