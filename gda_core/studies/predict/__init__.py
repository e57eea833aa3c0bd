"""Predictions for new graphs, and models as files."""

from gda_core.studies.predict.answers import Predictions
from gda_core.studies.predict.api import export_model, load_model, predict, predictions
from gda_core.studies.predict.figures import (
    mixtures_projection,
    new_graph,
    predictions_map,
    summary_text,
)
from gda_core.studies.predict.model_file import model_bytes, read_model
from gda_core.studies.predict.predictor import Predictor
