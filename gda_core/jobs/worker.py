"""The worker process of `jobs.Pool`: takes tasks on standard input and reports on its output."""

import json
import os
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from gda_core.allocator import keep_freed_memory
from gda_core.errors import Cancelled, GdaError
from gda_core.progress import Step
from gda_core.runs.store import Store

Request = tuple[dict[str, Any], threading.Event]


def main(warm_up: str, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    keep_freed_memory()
    if hasattr(os, "nice"):
        os.nice(niceness)
    # The pipes get descriptors of their own: what libraries print goes to standard error, and on
    # Windows a thread that waits on descriptor 0 would block the loading of extension modules.
    commands, reports = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.Queue[Request] = queue.Queue()
    threading.Thread(target=_listen, args=(commands, requests), daemon=True).start()
    if warm_up:
        try:
            pkgutil.resolve_name(warm_up)()
        except Exception:  # The task that needs it will fail, with the reason.
            traceback.print_exc()
    while True:
        outcome = _perform(*requests.get(), reports)
        _send(reports, outcome | ({"spent": True} if _gpu_is_lost() else {}))


def _gpu_is_lost() -> bool:
    """A worker that never loaded torch has no GPU to lose."""
    device = sys.modules.get("gda_core.training.device")
    return device is not None and device.gpu_is_lost()


def _listen(commands: TextIO, requests: queue.Queue[Request]) -> None:
    cancelled = threading.Event()
    for line in commands:
        message = json.loads(line)
        if "cancel" in message:
            cancelled.set()
        else:
            cancelled = threading.Event()
            requests.put((message, cancelled))
    os._exit(0)  # The parent has gone, however it went.


def _perform(
    request: dict[str, Any], cancelled: threading.Event, reports: TextIO
) -> dict[str, Any]:
    def progress(step: Step) -> None:
        if cancelled.is_set():
            raise Cancelled
        _send(reports, asdict(step))

    try:
        task = pkgutil.resolve_name(request["task"])
        result = task(_store(request), progress, **request["arguments"])
    except GdaError as error:
        if cancelled.is_set():
            return {"state": "cancelled"}
        return {"state": "failed", "error": str(error)}
    except Exception as error:
        traceback.print_exc()
        return {"state": "failed", "error": f"Unexpected {type(error).__name__}: {error}"}
    return {"state": "done", "result": result}


def _store(request: dict[str, Any]) -> Store:
    """A store is made from its folder and from any store that it is laid over."""
    root, *beneath = map(Path, request["roots"])
    store: Store = pkgutil.resolve_name(request["store"])(root, *map(Store, beneath))
    return store


def _send(reports: TextIO, message: dict[str, Any]) -> None:
    print(json.dumps(message), file=reports, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
