"""`ensemble mirror` on the training corpus, where half the lines are milestones, and its hooks."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator

from benchmarks.bench import Bench, Result
from training.mirror.dataset import read_corpus

COPIES = 8
RUNS_MAX = 5
MICROSECONDS_PER_LINE_MAX = 1_000_000 / 5000


def run(bench: Bench) -> Iterator[Result]:
    # No structural rule drops a line, and each copy differs so that none is a repeat.
    lines = [
        _encode(f"{line.text} ({copy})", "pi" if line.recipient else None)
        for copy in range(COPIES)
        for line in read_corpus()
    ]
    stream = b"".join(lines)
    command = [bench.ensemble, "mirror", "--stdin", "--json"]
    for name, flags in (("mirror --dry-run, a line", ["--dry-run"]), ("mirror, a line", [])):
        seconds = statistics.median(
            bench.time(bench.make_project(), [*command, *flags], stream)
            for _ in range(min(bench.rounds, RUNS_MAX))
        )
        detail = f"{len(lines) / seconds:,.0f} lines a second over {len(lines):,} lines"
        yield Result(name, 1e6 * seconds / len(lines), "µs", MICROSECONDS_PER_LINE_MAX, detail)

    project = bench.make_project()

    def time_long_line(size: int) -> float:
        text = "Confirmed: the token check in src/auth.py accepts expired keys. " * (size // 64)
        return bench.time(project, command, _encode(text, None))

    yield bench.compare(
        "mirror, a line of 2 MB / of 1 MB",
        lambda _: time_long_line(2_000_000),
        lambda _: time_long_line(1_000_000),
        2.2,
    )

    def time_stop(number: int, tasks: list[dict[str, str]]) -> float:
        event = {
            "hook_event_name": "Stop",
            "session_id": "team" if tasks else "alone",
            "cwd": str(project),
            "last_assistant_message": f"Confirmed: src/part-{number}.py drops the last row.",
            "background_tasks": tasks,
        }
        hook = [bench.ensemble, "hook", "claude"]
        bench.run(project, hook, json.dumps({**event, "hook_event_name": "SessionStart"}).encode())
        return bench.time(project, hook, json.dumps(event).encode())

    project = bench.make_project(0)
    yield bench.compare(
        "Stop hook that mirrors / that has nothing to judge",
        lambda number: time_stop(number, [{"type": "teammate", "status": "running"}]),
        lambda number: time_stop(number, []),
        None,
    )


def _encode(text: str, recipient: str | None) -> bytes:
    return json.dumps({"from": "team-lead", "to": recipient, "text": text}).encode() + b"\n"
