"""A worker as its parent sees it. The worker's own side is `worker.py`.

Workers are started as `python -m`, and talk in lines of JSON; results travel through the store.
`multiprocessing` would run `app.py` again in each child, and threads would share torch's random
generator and UMAP's compiler.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gda_core.progress import Progress, Step

GRACE_SECONDS = 2.0
"""How long a cancelled task has to stop by itself before its worker is killed."""


class WorkerProcess:
    def __init__(self, warm_up: str, niceness: int) -> None:
        # The child must find the same code as this process, installed or not.
        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        own = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "GDA_WORKER"), "1")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gda_core.jobs.worker", warm_up, str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | own | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        self.messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(
        self, request: Mapping[str, Any], progress: Progress, must_stop: Callable[[], bool]
    ) -> dict[str, Any]:
        """Perform one task, and return its `state` with any `error` or `result`."""
        self._send(request)
        told_at = None
        while True:
            if told_at is None and must_stop():
                told_at = time.monotonic()
                self._send({"cancel": True})
            if told_at is not None and time.monotonic() > told_at + GRACE_SECONDS:
                self.stop()
                return {"state": "cancelled"}
            try:
                message = self.messages.get(timeout=0.05)
            except queue.Empty:
                continue
            if message is None:
                error = (
                    f"The worker process ended with status {self.process.wait()}. The system may "
                    "have stopped it for lack of memory. Try again, with a smaller batch or width."
                )
                return {"state": "failed", "error": error}
            if "state" in message:
                if message.pop("spent", False):  # Its GPU is lost, so the pool starts another.
                    self.stop()
                return message
            progress(Step(**message))

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _send(self, message: Mapping[str, Any]) -> None:
        try:
            print(json.dumps(message), file=self.process.stdin, flush=True)
        except OSError:  # It has died, which `_listen` reports.
            return

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            if line.startswith("{") and line.endswith("}\n"):
                self.messages.put(json.loads(line))
        self.messages.put(None)
