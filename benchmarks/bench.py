"""Timing whole processes, pair by pair, in projects of a chosen size."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

AGENTS = ("pi", "claude-lead", "codex", "gemini", "reviewer")
Timed = Callable[[int], float]


class Result(NamedTuple):
    """One line of the report. It fails where `value` is above `bound`, or below a floor."""

    name: str
    value: float
    unit: str
    bound: float | None = None
    detail: str = ""
    is_floor: bool = False

    @property
    def is_missed(self) -> bool:
        if self.bound is None:
            return False
        return self.value < self.bound if self.is_floor else self.value > self.bound


class Bench:
    def __init__(self, folder: Path, rounds: int, original: Path | None, events: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.original = original
        self.large_events = events
        self.ensemble = str(Path(sys.executable).with_name("ensemble"))
        self.environ = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        self.histories: list[Path] = []
        self._count = 0

    def run(self, project: Path, argv: Sequence[str], stdin: bytes = b"") -> str:
        done = subprocess.run(argv, cwd=project, env=self.environ, input=stdin, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{argv} exited with {done.returncode}: {done.stderr.decode()}")
        return done.stdout.decode()

    def time(self, project: Path, argv: Sequence[str], stdin: bytes = b"") -> float:
        """Give the seconds that one successful process takes."""
        start = time.perf_counter()
        self.run(project, argv, stdin)
        return time.perf_counter() - start

    def compare(self, name: str, one: Timed, other: Timed, bound: float | None) -> Result:
        """Time the two in turn, swapping which goes first, and give the median of their ratios."""
        pairs = []
        for number in range(self.rounds + 2):
            order = (one, other) if number % 2 else (other, one)
            seconds = {timed: timed(number) for timed in order}
            pairs.append((seconds[one], seconds[other]))
        pairs = pairs[2:]
        ours, theirs = (1000 * statistics.median(side) for side in zip(*pairs, strict=True))
        ratio = statistics.median(a / b for a, b in pairs)
        return Result(name, ratio, "×", bound, f"{ours:.1f} ms against {theirs:.1f} ms")

    def make_project(self, events: int = 100) -> Path:
        """Make a git project whose journal holds about `events` events of finished work."""
        self._count += 1
        project = self.folder / f"project-{self._count}"
        project.mkdir()
        self.run(project, ["git", "init", "-q"])
        self.run(project, [self.ensemble, "init", "--agent", "pi"])
        with (project / ".pi-ensemble" / "audit.jsonl").open("a", encoding="utf-8") as journal:
            for number in range(events // 10):
                for event in _play_handoff(number, project):
                    journal.write(json.dumps(event, separators=(",", ":")) + "\n")
        self.run(project, [self.ensemble, "status"])
        return project


def _play_handoff(number: int, project: Path) -> Iterator[dict[str, object]]:
    """Ten events in the form of protocol v1. One handoff in fifty stays open."""
    ts = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(1_700_000_000 + number))
    asker, worker = AGENTS[number % len(AGENTS)], AGENTS[(number + 1) % len(AGENTS)]
    handoff, path = f"msg_{2 * number:016x}", f"{project}/src/part-{number % 500}"
    mail = {"action": "send", "from": asker, "to": worker, "type": "handoff"}
    back = {"action": "send", "from": worker, "to": asker, "type": "result"}
    events: list[dict[str, object]] = [
        {**mail, "body": f"Review src/part-{number} for races.", "messageId": handoff},
        {"action": "inbox_read", "agent": worker, "sinceLastRead": True},
        {"action": "ack", "from": worker, "messageId": handoff},
        {"action": "claim", "agent": worker, "path": path, "force": False},
        {"action": "note", "from": worker, "type": "note", "body": f"Started on part {number}."},
        {**back, "body": f"See docs/part-{number}.md.", "messageId": f"msg_{2 * number + 1:016x}"},
        {"action": "done" if number % 50 else "ack", "from": worker, "messageId": handoff},
        {"action": "release", "agent": worker, "path": path, "force": False},
        {"action": "inbox_clear", "agent": worker, "sinceLastRead": False},
        {"action": "inbox_clear", "agent": asker, "sinceLastRead": False},
    ]
    return ({"ts": ts, **event} for event in events)
