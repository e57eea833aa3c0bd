"""`gda --help`, and 10-fold none against gmm on MUTAG: `python -m benchmarks.compare`."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

TARGET_SECONDS = 20


def timed(words: list[str], home: str) -> tuple[float, str]:
    start = time.perf_counter()
    environment = os.environ | {"GDA_HOME": home}
    ended = subprocess.run(
        [sys.executable, *words], env=environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return time.perf_counter() - start, ended.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", help="By default, one for each core.")
    workers = parser.parse_args().workers
    command = ["-m", "gda_core.cli", "compare", "MUTAG", "--methods", "none,gmm", "--json"]
    command += ["--device", "cpu", *(["--workers", workers] if workers else [])]
    with tempfile.TemporaryDirectory() as home:
        imports = timed(["-c", "import torch"], home)[0]
        helps = [timed(["-m", "gda_core.cli", "--help"], home)[0] for _ in range(5)]
        cold, output = timed(command, home)
        stored = timed(command, home)[0]
    print(json.loads(output)["summary"])
    print(f"From an empty store: {cold:.1f} s (target: under {TARGET_SECONDS} s)")
    print(f"From the store:      {stored:.1f} s")
    print(f"Importing torch:     {imports:.1f} s; the first is {cold / imports:.1f} times this")
    print(f"gda --help:          {statistics.median(helps):.2f} s")
    if cold >= TARGET_SECONDS:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
