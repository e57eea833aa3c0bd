"""Tasks that stop at a chosen moment of real work, so that a test can kill them right there."""

import os
import time

from gda_core.jobs.sweeps.outcomes import run_group
from gda_core.progress import Step
from gda_core.runs import run_files


def stalling_group(store, progress, specs, moment):
    """A sweep's task, whose last run hangs in its second epoch, or with half its files written."""

    def hang():
        progress(Step("Hanging", values={"pid": os.getpid()}))
        time.sleep(300)

    def report(step):
        stages.append(step.stage)
        if moment == "training" and stages.count("Training") == 2:
            hang()

    def write_record(path, record):
        if moment == "writing" and path.parents[1].name == "runs":
            hang()
        written(path, record)

    stages, written = [], run_files.write_record
    run_group(store, lambda step: None, specs[:-1], 1)
    run_files.write_record = write_record
    run_group(store, report, specs[-1:], 1)
