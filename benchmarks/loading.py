"""Time and peak memory of loading a data set: first from its file, then from the cache.

    python -m benchmarks.loading [NAME_OR_PATH ...]

Each load runs in a new process, imports included, on a cache that starts empty. Set GDA_DATA, or
the first load includes the download. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time

TARGETS = {"HIV": (90.0, 3.0)}
"""Seconds for the first and the second load."""
MOST_MEGABYTES = 2048

LOAD = """
import sys
from pathlib import Path
from gda_core.data.cache import DataCache
from gda_core.data.loading import load
graphs = load(sys.argv[1], cache=DataCache(Path(sys.argv[2])))
print(f"{graphs.name}: {len(graphs):,} graphs, {len(graphs.skipped)} skipped", end="", flush=True)
"""


def measure(source: str, cache: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one load."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", LOAD, source, cache])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Could not load {source}.")
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main(sources: list[str]) -> int:
    missed = False
    for source in sources:
        with tempfile.TemporaryDirectory() as cache:
            for turn, name in enumerate(("first", "second")):
                wall, cpu, megabytes = measure(source, cache)
                verdict = ""
                if source in TARGETS:
                    met = wall <= TARGETS[source][turn] and megabytes <= MOST_MEGABYTES
                    verdict = f"; target of {TARGETS[source][turn]:g} s and 2 GB "
                    verdict += "met" if met else "MISSED"
                    missed |= not met
                figures = f"{wall:.1f} s ({cpu:.1f} s CPU), {megabytes:.0f} MB"
                print(f"; {name} load {figures}{verdict}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["HIV"]))
