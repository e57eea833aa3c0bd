"""Tasks for the tests of the pool."""

import os
import time

from gda_core.errors import BadData
from gda_core.progress import Step


def process_id(store, progress):
    print("Libraries may print what they like.")
    return os.getpid()


def counting(store, progress, steps):
    for done in range(steps):
        progress(Step("Counting", done, steps, {"pid": os.getpid()}))
        time.sleep(0.01)


def deaf(store, progress):
    progress(Step("Stuck", values={"pid": os.getpid()}))
    time.sleep(120)


def failing(store, progress, ours):
    raise (BadData if ours else ZeroDivisionError)("the reason")


def dying(store, progress):
    os._exit(7)


def keeping(store, progress, name):
    """Leave a result under `name`, as any page's job might."""
    store.shared_folder(name).mkdir(parents=True)


def losing_the_gpu(store, progress):
    import torch

    from gda_core.training.device import computing

    def fail(*arguments):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    torch.cuda.is_initialized = torch.cuda.device_count = lambda: 1
    torch.cuda.memory_reserved, torch.cuda.synchronize = lambda index: 512, fail
    with computing(1):
        fail()
