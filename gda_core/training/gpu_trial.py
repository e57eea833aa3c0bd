"""Whether a GPU can compute. With an old driver, torch still counts it.

A trial leaves a CUDA context behind, which would keep the workers off an exclusive card. So a
process that may never train runs this file as a child: `python gpu_trial.py INDEX`.
"""

import json
import subprocess
import sys
from typing import NamedTuple

import torch

PATIENCE_SECONDS = 120


class CardTrial(NamedTuple):
    name: str = ""
    failure: str = ""
    """Why it cannot compute, as the end of a sentence."""


def tried_here(index: int) -> CardTrial:
    try:
        torch.ones(2, device=f"cuda:{index}").sum().item()
    except Exception as error:  # torch has several classes for this, with no common parent.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        return CardTrial(failure=f"a trial operation on it failed: {reason}.")
    return CardTrial(torch.cuda.get_device_name(index))


def tried_in_a_child(index: int) -> CardTrial:
    words = [sys.executable, "-P", __file__, str(index)]
    try:
        done = subprocess.run(words, capture_output=True, timeout=PATIENCE_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return CardTrial(failure="a trial operation on it crashed or hung.")
    return CardTrial(*json.loads(done.stdout.splitlines()[-1]))


if __name__ == "__main__":
    print(json.dumps(tried_here(int(sys.argv[1]))))
