"""A class on one server, on loopback: `python -m benchmarks.classroom`.

All visitors open the MUTAG demo at once, on an empty store, and wait for its UMAP map. Then each
asks for a K and a sample seed of their own, at a fixed pace. An update lasts from the moment when
it was due until the server has sent the whole page; a browser's painting is not counted.
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from benchmarks.visitor import Visitor
from tests.browser.driver import serving

CLASSROOM = [sys.executable, "-m", "gda_core.cli", "app", "--classroom", "--no-browser", "--port"]
SLOWEST_UPDATE, MOST_BYTES = 3.0, 4e9
HIGHEST_K = 30
OPENING_SECONDS, UPDATE_SECONDS = 280, 60
"""After so long, a visitor gives up, which counts as an error."""


@dataclass
class Record:
    first_maps: list[float] = field(default_factory=list)
    updates: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    peak_bytes: int = 0
    server_seconds: float = 0.0


def has_map(visitor: Visitor, axis: str = "") -> bool:
    plots = [plot.json or plot.mixed.json for plot in visitor.all("bidi_component")]
    return any('"key": "map"' in plot and axis in plot for plot in plots)


def shows(visitor: Visitor, k: int, draw: int) -> bool:
    """Whether the page has its map, and the command under it names this very state."""
    words = [word for code in visitor.all("code") for word in code.code_text.split()]
    return has_map(visitor) and f"draw={draw}" in words and (k == 5 or f"k={k}" in words)


async def open_demo(visitor: Visitor, record: Record) -> None:
    await visitor.ask()
    await visitor.until(lambda page: page.all("button"))
    start = time.perf_counter()
    await visitor.press("Show me the map")
    await visitor.until(has_map)
    record.first_maps.append(time.perf_counter() - start)
    await visitor.until(lambda page: has_map(page, "UMAP 1"))


async def update(visitor: Visitor, k: int, draw: int) -> None:
    await visitor.ask(k=k, draw=draw, numbers=1)
    await visitor.until(lambda page: shows(page, k, draw))


async def attend(
    address: str, seat: int, plan: argparse.Namespace, ready: asyncio.Barrier, record: Record
) -> None:
    rng = random.Random(seat)
    async with Visitor.at(address) as visitor:
        await asyncio.wait_for(open_demo(visitor, record), OPENING_SECONDS)
        await ready.wait()
        first = time.perf_counter() + 2 + (0 if plan.together else rng.uniform(0, plan.every))
        for turn in range(int(plan.seconds / plan.every)):
            due = first + turn * plan.every
            await asyncio.sleep(due - time.perf_counter())
            k, draw = rng.randint(1, HIGHEST_K), 1 + seat + turn * plan.visitors
            try:
                await asyncio.wait_for(update(visitor, k, draw), UPDATE_SECONDS)
            except TimeoutError:
                record.errors.append(f"No page with k={k} and draw={draw} came.")
            record.updates.append(time.perf_counter() - due)
        record.errors += visitor.errors


async def watch_memory(server: psutil.Process, record: Record) -> None:
    """Resident memory, in which what the processes share counts once for each."""
    while True:
        with suppress(psutil.NoSuchProcess):
            family = [server, *server.children(recursive=True)]
            record.peak_bytes = max(record.peak_bytes, sum(p.memory_info().rss for p in family))
        await asyncio.sleep(0.5)


async def hold_class(address: str, server: psutil.Process, plan: argparse.Namespace) -> Record:
    record, ready = Record(), asyncio.Barrier(plan.visitors + 1)
    watching = asyncio.create_task(watch_memory(server, record))
    async with asyncio.TaskGroup() as room:
        for seat in range(plan.visitors):
            room.create_task(attend(address, seat, plan, ready, record))
        await ready.wait()
        before = sum(server.cpu_times()[:2])
    record.server_seconds = sum(server.cpu_times()[:2]) - before
    watching.cancel()
    return record


def report(record: Record) -> bool:
    """Print the figures, and say whether they meet the targets."""
    median, slow, slowest = np.percentile(record.updates, [50, 95, 100])
    print(f"The first map, on a cold server: slowest {max(record.first_maps):.1f} s")
    print(
        f"{len(record.updates)} updates: median {median:.2f} s, 95th percentile {slow:.2f} s, "
        f"slowest {slowest:.2f} s"
    )
    print(
        f"Server's processor time per update: {record.server_seconds / len(record.updates):.3f} s"
    )
    print(f"Peak memory of the server and its workers: {record.peak_bytes / 1e9:.2f} GB")
    print(f"Errors: {len(record.errors)}", *dict.fromkeys(record.errors), sep="\n  ")
    return not record.errors and slow < SLOWEST_UPDATE and record.peak_bytes < MOST_BYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--every", type=float, default=5, help="Seconds between two requests.")
    parser.add_argument("--together", action="store_true", help="All ask at the same instant.")
    parser.add_argument("--home", type=Path, help="A store to use, in place of an empty one.")
    plan = parser.parse_args()
    if not (1 <= plan.visitors <= 200 and 0 < plan.every <= plan.seconds <= 3600):
        parser.error("give 1 to 200 visitors, and from one request each up to 3600 seconds")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(plan.home or folder, CLASSROOM) as address,
    ):
        (server,) = psutil.Process().children()
        met = report(asyncio.run(hold_class(address, server, plan)))
    print("The targets are met." if met else "The targets are missed.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
