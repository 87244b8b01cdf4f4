"""The everyday commands beside the Node tool, or beside an empty Node process."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.bench import Bench, Result, Timed

EVERYDAY = ("status", "inbox", "send", "claim")


def time_command(bench: Bench, project: Path, program: Sequence[str], name: str) -> Timed:
    """Time one command doing real work: `inbox` always has a new message to deliver."""
    send = [*program, "send", "codex", "Review src/module-a", "--from", "pi"]

    def timed(number: int) -> float:
        if name == "inbox":
            bench.run(project, send)
            return bench.time(project, [*program, "inbox", "--agent", "codex"])
        if name == "claim":
            return bench.time(project, [*program, "claim", f"lib/{number}", "--agent", "pi"])
        return bench.time(project, send if name == "send" else [*program, *name.split()])

    return timed


def run(bench: Bench) -> Iterator[Result]:
    node = shutil.which("node")
    for name in EVERYDAY:
        ours = time_command(bench, bench.make_project(), [bench.ensemble], name)
        project = bench.make_project()
        if node and bench.original:
            program = [node, str(bench.original / "bin" / "ensemble.mjs")]
            theirs = time_command(bench, project, program, name)
            yield bench.compare(f"{name} / the Node tool", ours, theirs, 0.9)
        elif node:
            idle = time_command(bench, project, [node], "-e 0")
            yield bench.compare(f"{name} / node -e 0", ours, idle, 1.3)
        else:
            seconds = sorted(ours(number) for number in range(bench.rounds))
            yield Result(
                name, 1000 * seconds[len(seconds) // 2], "ms", detail="Node is not installed"
            )
