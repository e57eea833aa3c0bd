"""Methods beside their controls on the same folds, and the papers' tables."""

from gda_core.studies.compare.api import compare, comparison_report, repeat_notes
from gda_core.studies.compare.claims import Ruling
from gda_core.studies.compare.conditions import CONDITIONS, GRID
from gda_core.studies.compare.figures import comparison_figure, differences_figure
from gda_core.studies.compare.findings import Finding
from gda_core.studies.compare.paper import EXPERIMENTS, Experiment, ShiftExperiment
from gda_core.studies.compare.plan import SEEDS_ON_A_FIXED_SPLIT, Plan, Protocol, control_of
from gda_core.studies.compare.planning import (
    LABEL_SHARES,
    compare_command,
    plan_comparison,
    plan_on,
    repeat_command,
)
from gda_core.studies.compare.reproduction import Reproduction, reproduce
from gda_core.studies.compare.result import Comparison
from gda_core.studies.compare.rows import NO_FINDING, Row
from gda_core.studies.compare.run_verdict import gains, missing_control
from gda_core.studies.compare.sentences import finding_sentence, plan_sentence
from gda_core.studies.compare.setting_values import listed
from gda_core.studies.compare.tables import (
    NOT_REPRODUCED,
    NOT_RUN,
    POOLED,
    TIMES_KEY,
    grid,
    ours_text,
    theirs_text,
    times_texts,
)
from gda_core.studies.compare.tuning import TRAINING_SEARCH
from gda_core.studies.compare.when_it_helps import WhenItHelps
from gda_core.studies.compare.wording import (
    amount,
    interval_text,
    joined,
    method_note,
    named,
    points,
    repeat_text,
)
