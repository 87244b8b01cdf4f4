"""How soon `watch` and `web` show their first view, and a new message."""

from __future__ import annotations

import http.client
import json
import os
import pty
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.bench import AGENTS, Bench, Result, Timed

_FIRST_VIEW_RATIO_MAX = 1.5
_SEND_SHOWN_MS_MAX = 200
_SETTLE_SECONDS = 0.25

# A view that has drawn once. Calling it waits until it shows the given text.
View = Callable[[bytes], None]
Opener = Callable[[Bench, Path], AbstractContextManager[View]]


def _scan(read: Callable[[], bytes], wanted: bytes) -> None:
    seen = b""
    while wanted not in seen:
        chunk = read()
        if not chunk:
            raise RuntimeError(f"the view ended before it showed {wanted!r}")
        seen += chunk


@contextmanager
def _open_watch(bench: Bench, project: Path) -> Iterator[View]:
    master, slave = pty.openpty()
    environ = {**bench.environ, "TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    argv = [bench.ensemble, "watch"]
    with subprocess.Popen(argv, cwd=project, env=environ, stdin=slave, stdout=slave) as process:
        os.close(slave)
        try:
            _scan(lambda: os.read(master, 65536), b"Feed")
            yield lambda text: _scan(lambda: os.read(master, 65536), text)
        finally:
            process.kill()
            os.close(master)


@contextmanager
def _open_web(bench: Bench, project: Path) -> Iterator[View]:
    """Read the stream that the page draws from. The browser's own time is not counted."""
    argv = [bench.ensemble, "web", "--no-open"]
    with subprocess.Popen(argv, cwd=project, env=bench.environ, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            url = urlsplit(process.stdout.readline().decode().strip())
            with closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
                connection.request("GET", url.path + "api/stream")
                response = connection.getresponse()
                _scan(response.readline, b'"feed"')
                yield lambda text: _scan(response.readline, text)
        finally:
            process.kill()


def _time_first_view(bench: Bench, project: Path, open_view: Opener) -> Timed:
    def timed(_: int) -> float:
        start = time.perf_counter()
        with open_view(bench, project):
            return time.perf_counter() - start

    return timed


def _time_send_ms(bench: Bench, project: Path, open_view: Opener) -> list[float]:
    times = []
    with open_view(bench, project) as wait_for:
        for _ in range(bench.rounds):
            time.sleep(_SETTLE_SECONDS)
            text = os.urandom(6).hex()
            argv = [bench.ensemble, "send", AGENTS[1], text, "--from", AGENTS[0]]
            start = time.perf_counter()
            with subprocess.Popen(argv, cwd=project, env=bench.environ, stdout=subprocess.DEVNULL):
                wait_for(text.encode())
                times.append(1000 * (time.perf_counter() - start))
    return times


def run(bench: Bench) -> Iterator[Result]:
    size = f"{bench.large_events:,} events"
    large, small = bench.make_project(bench.large_events), bench.make_project(100)
    _leave_handoffs_unacked(bench, large)
    views: dict[str, Opener] = {"watch": _open_watch, "web": _open_web}
    for name, open_view in views.items():
        timers = (_time_first_view(bench, one, open_view) for one in (large, small))
        yield bench.compare(f"{name}, first view, {size} / 100", *timers, _FIRST_VIEW_RATIO_MAX)
    line = [bench.ensemble, "status", "--line"]
    yield bench.compare(
        f"status --line, {size} / 100",
        lambda _: bench.time(large, line),
        lambda _: bench.time(small, line),
        _FIRST_VIEW_RATIO_MAX,
    )
    for name, open_view in views.items():
        times = _time_send_ms(bench, large, open_view)
        title, slowest = f"send until {name} shows it, {size}", f"slowest {max(times):.0f} ms"
        yield Result(title, statistics.median(times), "ms", _SEND_SHOWN_MS_MAX, slowest)


def _leave_handoffs_unacked(bench: Bench, project: Path) -> None:
    """Add one overdue handoff for every fifty events, so that every list of the view is full."""
    with (project / ".pi-ensemble" / "audit.jsonl").open("a", encoding="utf-8") as journal:
        for number in range(bench.large_events // 50):
            event = {
                "ts": "2024-01-01T00:00:00.000Z",
                "action": "send",
                "from": "pi",
                "to": AGENTS[number % len(AGENTS)],
                "type": "handoff",
                "body": f"Review src/part-{number} again.",
                "messageId": f"msg_f{number:015x}",
            }
            journal.write(json.dumps(event) + "\n")
    bench.run(project, [bench.ensemble, "status"])
