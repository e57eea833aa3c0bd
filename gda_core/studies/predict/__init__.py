"""Predictions for new graphs, and models as files."""

from gda_core.studies.predict.answers import Predictions
from gda_core.studies.predict.api import (
    MOST_BUILT,
    check_model_path,
    embed,
    export_model,
    load_model,
    predict,
    predictions,
    to_torch,
)
from gda_core.studies.predict.causes import causes_figure
from gda_core.studies.predict.figures import own_projection, predictions_map, summary_text
from gda_core.studies.predict.model import Model
from gda_core.studies.predict.model_file import contents_text, model_bytes, read_model
from gda_core.studies.predict.of_run import model_of
