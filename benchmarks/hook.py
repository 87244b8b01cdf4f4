"""A hook call beside `ensemble status`: it runs before and after every tool call."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Result

BOUND = 1.15
LEASING = "before an edit that takes a lease"


def _edit(path: str) -> dict[str, object]:
    return {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": path}}


def _shell(command: str) -> dict[str, object]:
    return {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }


CASES: dict[str, Callable[[int], dict[str, object]]] = {
    "after a tool": lambda _: {"hook_event_name": "PostToolUse", "tool_name": "Read"},
    "before a command": lambda _: _shell("cd src && pytest -q tests 2>&1 | tail -20"),
    "before an edit of a held file": lambda _: _edit("mine.py"),
    "before an edit that is denied": lambda _: _edit("theirs.py"),
    LEASING: lambda number: _edit(f"new-{number}.py"),
    "at a stop": lambda _: {"hook_event_name": "Stop"},
}


def run(bench: Bench) -> Iterator[Result]:
    for name in CASES:
        # Taking a lease is a durable write, so it is bounded by the command that makes one.
        yield _compare(bench, name, "status", None if name == LEASING else BOUND)
    yield _compare(bench, LEASING, "claim", BOUND)


def _compare(bench: Bench, name: str, command: str, bound: float | None) -> Result:
    project = bench.make_project()

    def fire(event: dict[str, object]) -> float:
        payload = json.dumps({"session_id": "bench", "cwd": str(project), **event})
        return bench.time(project, [bench.ensemble, "hook", "claude"], payload.encode())

    fire({"hook_event_name": "SessionStart"})
    bench.run(project, [bench.ensemble, "claim", "mine.py", "--agent", "claude-lead"])
    bench.run(project, [bench.ensemble, "claim", "theirs.py", "--agent", "pi"])
    result = bench.compare(
        f"hook {name} / {command}",
        lambda number: fire(CASES[name](number)),
        lambda number: bench.time(
            project, [bench.ensemble, command, *([f"c-{number}.py"] if command == "claim" else [])]
        ),
        bound,
    )
    # A hook that fails exits 0, and early.
    if "hooks-claude-failure" in (diagnosis := bench.run(project, [bench.ensemble, "doctor"])):
        raise RuntimeError(diagnosis)
    return result
