"""How soon a waiter hears of a message, and what it costs while idle."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Result

_SETTLE_SECONDS = 0.4
_IDLE_SECONDS = 10


def _start_waiter(bench: Bench, project: Path, seconds: float) -> subprocess.Popen[bytes]:
    argv = [bench.ensemble, "wait", "--agent", "codex", "--timeout", str(seconds)]
    return subprocess.Popen(
        argv, cwd=project, env=bench.environ, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )


def _measure_cpu_seconds(bench: Bench, project: Path, seconds: float) -> float:
    with _start_waiter(bench, project, seconds) as waiter:
        usage = os.wait4(waiter.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def run(bench: Bench) -> Iterator[Result]:
    project = bench.make_project()
    send = [bench.ensemble, "send", "codex", "Review it", "--from", "pi"]

    def time_wake(_: int) -> float:
        with _start_waiter(bench, project, 30) as waiter:
            assert waiter.stdout
            time.sleep(_SETTLE_SECONDS)
            start = time.perf_counter()
            with subprocess.Popen(send, cwd=project, env=bench.environ, stdout=subprocess.DEVNULL):
                heard = waiter.stdout.readline()
                seconds = time.perf_counter() - start
        assert heard
        return seconds

    def time_send(_: int) -> float:
        time.sleep(_SETTLE_SECONDS)
        seconds = bench.time(project, send)
        bench.run(project, [bench.ensemble, "inbox", "--agent", "codex"])
        return seconds

    yield bench.compare("send until the waiter prints / send", time_wake, time_send, 1.5)
    idle = _measure_cpu_seconds(bench, project, _IDLE_SECONDS + 0.1)
    idle -= _measure_cpu_seconds(bench, project, 0.1)
    yield Result("CPU of an idle waiter", max(100 * idle / _IDLE_SECONDS, 0), "%", 1)
