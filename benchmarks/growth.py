"""What a long history costs: time beside a short one, and memory."""

from __future__ import annotations

import math
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench, Result
from benchmarks.hooked import ClaudeCode
from benchmarks.startup import EVERYDAY, time_command
from ensemble import Ledger

_MEMORY_MB_MAX = 40
# A child starts with its parent's peak, so a bare interpreter stands between.
_MEASURE = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss / (1024 if sys.platform != "darwin" else 1024**2))
sys.exit(status and 1)
"""


def measure_memory_mb(bench: Bench, project: Path, line: str) -> float:
    return float(
        bench.run(project, [sys.executable, "-c", _MEASURE, bench.ensemble, *line.split()])
    )


def measure_reboot(bench: Bench, project: Path, size: str) -> Iterator[Result]:
    """The index is told that another boot wrote it, with some work done since each checkpoint."""
    ledger = Ledger(project, environ={})
    usual = time_command(bench, project, [bench.ensemble], "status")

    def first(number: int) -> float:
        for _ in range(20):
            ledger.note("Before the reboot", agent="pi")
            ledger.send("codex", "Before the reboot", agent="pi", type="note")
        ledger.inbox(agent="codex")
        with closing(sqlite3.connect(project / ".pi-ensemble" / "index.sqlite")) as index, index:
            index.execute("UPDATE progress SET boot = 'earlier'")
        return usual(number)

    yield bench.compare(f"status after a reboot / usual, {size}", first, usual, 10)


def measure_denial(bench: Bench, project: Path, size: str) -> Iterator[Result]:
    bench.run(project, [bench.ensemble, "claim", "held.py", "--agent", "pi"])
    folder, session = project / ".pi-ensemble", ClaudeCode(bench, project)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "held.py"}}
    try:
        for name, lost in (("index.sqlite", "index"), ("checkpoint", "index or checkpoint")):
            (folder / name).rename(folder / f"{name}.aside")
            start = time.perf_counter()
            is_denied = '"deny"' in session.fire("PreToolUse", **edit)
            seconds = time.perf_counter() - start
            yield Result(f"denial with no {lost}, {size}", seconds if is_denied else math.inf, "s")
    finally:
        for aside in folder.glob("*.aside"):
            aside.rename(aside.with_suffix(""))
        session.close()


def run(bench: Bench) -> Iterator[Result]:
    size = f"{bench.large_events:,} events"
    large, small = bench.make_project(bench.large_events), bench.make_project(100)
    for name in (*EVERYDAY, "overview", "messages --open"):
        if name.startswith("messages"):
            # Both then list the same fifty messages, so that only the history differs.
            for _ in range(50):
                bench.run(small, [bench.ensemble, "send", "codex", "Review it", "--from", "pi"])
        timers = (time_command(bench, one, [bench.ensemble], name) for one in (large, small))
        yield bench.compare(f"{name}, {size} / 100", *timers, 1.25)
    lines = ("status", "send codex hi --from pi", "inbox --agent codex", "claim z --agent pi")
    peak = max(
        measure_memory_mb(bench, large, one) for one in (*lines, "overview", "messages --open")
    )
    yield Result(f"peak memory of those, {size}", peak, "MB", _MEMORY_MB_MAX)
    yield from measure_reboot(bench, large, size)
    yield from measure_denial(bench, large, size)
    (large / ".pi-ensemble" / "index.sqlite").unlink()
    start = time.perf_counter()
    peak = measure_memory_mb(bench, large, "status")
    yield Result(f"rebuild, {size}", time.perf_counter() - start, "s")
    yield Result(f"peak memory of a rebuild, {size}", peak, "MB", _MEMORY_MB_MAX)
