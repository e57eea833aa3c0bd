"""Samples as graphs, and edited graphs under a run's frozen encoder."""

from gda_core.studies.decode.api import Decoding, decode
from gda_core.studies.decode.editor import Editor
from gda_core.studies.decode.edits import BONDS, EditedGraph, EditRules, GraphEdit
from gda_core.studies.decode.figures import ONE_OF_MANY, edited_panel, map_marks
from gda_core.studies.decode.search import Decoded, decode_sample
