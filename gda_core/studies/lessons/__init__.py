"""The guided lessons: what they compute, and the scenes that they show."""

from gda_core.studies.lessons.api import package_lessons, prepare_lessons
from gda_core.studies.lessons.course import SIZES, Course, Over
from gda_core.studies.lessons.dropped import telling_place
from gda_core.studies.lessons.materials import (
    GAME,
    MATERIALS,
    MOTIF,
    NETWORK,
    REPEATS,
    RIVALS,
    SHIFTS,
    Material,
    Preparation,
)
from gda_core.studies.lessons.scenes.corruption import corruption_scene
from gda_core.studies.lessons.scenes.em import STARTS, em_scene, first_guess, sizes_scene
from gda_core.studies.lessons.scenes.four_steps import steps_scene
from gda_core.studies.lessons.scenes.game import game_scene
from gda_core.studies.lessons.scenes.graph_to_point import epochs_scene, passing_scene, small_graphs
from gda_core.studies.lessons.scenes.influence import influence_scene
from gda_core.studies.lessons.scenes.real_gain import gain_scene
from gda_core.studies.lessons.scenes.rivals import rivals_scene
from gda_core.studies.lessons.scenes.scene import Scene
from gda_core.studies.lessons.scenes.shifts import dropping_scene, kind_scene
from gda_core.studies.lessons.scenes.sliders import (
    along_gammas,
    along_places,
    along_rates,
    along_repeats,
)
from gda_core.studies.lessons.shifted import RATES
from gda_core.studies.lessons.topics import TOPICS, Topic
