"""64 processes on one ledger while some are killed: nothing may be lost, doubled or starved."""

from __future__ import annotations

import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks import load_hooks
from benchmarks.bench import Bench, Result
from benchmarks.load_audit import Record, list_doubled, list_lost, list_starved, read_records
from ensemble import Ledger

WORKERS = 64
SECONDS_BETWEEN_KILLS = 0.5
_WORKER = Path(__file__).with_name("load_worker.py")


class Crew:
    """The worker processes. Each writes what it did to a log of its own, outside the ledger."""

    def __init__(self, bench: Bench, project: Path) -> None:
        self.logs = project / "logs"
        self.logs.mkdir()
        self.peak_mb = 0.0
        self.crashes = self.kills = 0
        self._project, self._environ = project, bench.environ
        self._processes = [self._start(number) for number in range(WORKERS)]

    def _start(self, number: int) -> subprocess.Popen[bytes]:
        argv = [sys.executable, str(_WORKER), str(number), str(WORKERS), str(self.kills)]
        with (self.logs / f"{number}-{self.kills}").open("wb") as log:
            return subprocess.Popen(argv, cwd=self._project, env=self._environ, stdout=log)

    def _reap(self, process: subprocess.Popen[bytes], expected: int) -> None:
        self.crashes += process.wait() != expected

    def wait_until_ready(self) -> None:
        while not all(log.stat().st_size for log in self.logs.iterdir()):
            if any(process.poll() is not None for process in self._processes):
                raise RuntimeError("a worker could not start")
            time.sleep(0.1)

    def replace(self, number: int) -> None:
        # The kernel's own peak would count this process's memory, which a child starts with.
        worker = psutil.Process(self._processes[number].pid)
        self.peak_mb = max(self.peak_mb, worker.memory_info().rss / 1e6)
        worker.kill()
        self._reap(self._processes[number], -signal.SIGKILL)
        self.kills += 1
        self._processes[number] = self._start(number)

    def stop(self) -> None:
        (self._project / "stop").touch()
        for process in self._processes:
            if process.returncode is None:
                self._reap(process, 0)


def run(bench: Bench) -> Iterator[Result]:
    seconds = float(os.environ.get("ENSEMBLE_LOAD_SECONDS", "600"))
    project = bench.make_project(events=0)
    crew = Crew(bench, project)
    try:
        crew.wait_until_ready()
        (project / "go").touch()
        start = time.time()
        while time.time() < start + seconds:
            time.sleep(SECONDS_BETWEEN_KILLS)
            crew.replace(random.randrange(WORKERS))
        end = time.time()
    finally:
        crew.stop()
    lives = [read_records(log) for log in crew.logs.iterdir()]
    yield from _report_speed([one for life in lives for one in life if one.at <= end], end - start)
    yield Result("load, most memory of a killed process", crew.peak_mb, "MB")
    ledger = Ledger(project)
    unwell = [one for one in ledger.doctor()["checks"] if one["name"] in ("index", "views")]
    faults = {
        "lost": list_lost(ledger, lives),
        "doubled": list_doubled(ledger, lives),
        "starved": list_starved(lives),
        "damaged": [one["message"] for one in unwell if one["status"] != "pass"],
    }
    for name, found in faults.items():
        yield Result(f"load, {name}", len(found), "", 0, "; ".join(found[:3]))
    yield Result("load, crashed", crew.crashes, "", 0, f"besides {crew.kills} killed")
    yield from load_hooks.run(bench)


def _report_speed(records: list[Record], seconds: float) -> Iterator[Result]:
    timed = [one for one in records if one.seconds]
    mix = ", ".join(f"{n} {kind}" for kind, n in Counter(one.kind for one in timed).most_common())
    yield Result(
        f"load, {WORKERS} processes, {seconds:.0f} s", len(timed) / seconds, "/s", None, mix
    )
    waits = [1000 * one.seconds for one in timed]
    percentiles = statistics.quantiles(waits, n=100, method="inclusive")
    yield Result("load, p50 wait", percentiles[49], "ms")
    yield Result("load, p99 wait", percentiles[98], "ms", None, f"longest {max(waits):.0f} ms")
