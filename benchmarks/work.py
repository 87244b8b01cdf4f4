"""What recording changes adds to a tool call, and to the journal."""

from __future__ import annotations

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench, Result
from benchmarks.hooked import ClaudeCode
from ensemble.hooks.dispatch import respond
from ensemble.runtimes import load_runtime
from ensemble.sessions.signals import Origin
from ensemble.store.project import Project

SIZES = (5_000, 100_000)
COMMAND_BOUND = 2.5
# The week's turns, the files that each edits, and the journal's size without changes.
TURNS, EDITS_PER_TURN, PLAIN_WEEK_MB = 2_000, 5, 7.9
_TURNS_PLAYED = 40
_FILES_PER_FOLDER = 50
_UNCOMMITTED = 20


def run(bench: Bench) -> Iterator[Result]:
    for size in SIZES:
        with closing(ClaudeCode(bench, make_repository(bench, size))) as session:
            session.await_helper()
            yield from measure_calls(bench, session, size)
    yield from measure_week(bench)


def name_file(number: int) -> str:
    return f"src/part-{number // _FILES_PER_FOLDER}/module_{number}.py"


def make_repository(bench: Bench, size: int) -> Path:
    project = bench.make_project()
    for number in range(size):
        path = project / name_file(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Few distinct contents, so that git has few objects to write.
        path.write_text(f"VALUE = {number % 100}\n" * 40)
        # Git reads a file again for as long as it is no older than the index.
        os.utime(path, (1_700_000_000, 1_700_000_000))
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    bench.run(project, ["git", "add", "--all"])
    bench.run(project, ["git", *identity, "commit", "--quiet", "--message", "Start"])
    for number in range(_UNCOMMITTED):
        _change(project, size - 1 - number)
    return project


def _change(project: Path, number: int) -> None:
    with (project / name_file(number)).open("a") as file:
        file.write(f"STAMP = {time.time_ns()}\n")


def measure_calls(bench: Bench, session: ClaudeCode, size: int) -> Iterator[Result]:
    """Time both hooks of a call with `track` on and off, beside a `git status`.

    A call that changes a file is allowed one durable write as well. That is taken to cost what a
    `claim` does more than a `check`.
    """
    project = session.project
    config = project / ".pi-ensemble" / "config.yaml"

    def fire(name: str, tool: str, tool_input: dict[str, str]) -> float:
        return session.call(name, tool_name=tool, tool_input=tool_input)[0]

    def play(track: str, number: int, tool: str, command: str, writes: bool) -> float:
        config.write_text(f"track: {track}\n")
        # The first command after a change of the settings pays for parsing them.
        bench.run(project, [bench.ensemble, "claims"])
        path = name_file(2 * number + (track == "on"))
        tool_input = {"command": command} if command else {"file_path": str(project / path)}
        original = (project / path).read_text()
        seconds = fire("PreToolUse", tool, tool_input)
        if writes:
            _change(project, 2 * number + (track == "on"))
        seconds += fire("PostToolUse", tool, tool_input)
        if track == "off":
            # Otherwise the next recorded call would pay for this change as well as its own.
            (project / path).write_text(original)
        return seconds

    def time_write(number: int) -> float:
        words = [f"docs/{number}-{time.time_ns()}.md", "--agent", "claude-lead"]
        check, claim = (
            bench.time(project, [bench.ensemble, one, *words]) for one in ("check", "claim")
        )
        return claim - check

    cases = (
        ("a command that changes a file", "Bash", "make generate", True, COMMAND_BOUND),
        ("a command that changes none", "Bash", "make test", False, COMMAND_BOUND),
        ("an edit", "Edit", "", True, None),
        ("a command that only reads", "Bash", "grep -rn VALUE src | head", False, None),
    )
    numbers = iter(range(size))
    for name, tool, command, writes, bound in cases:
        added, statuses, appends = [], [], []
        for turn, number in zip(range(bench.rounds + 1), numbers, strict=False):
            order = ("on", "off") if turn % 2 else ("off", "on")
            seconds = {track: play(track, number, tool, command, writes) for track in order}
            added.append(seconds["on"] - seconds["off"])
            statuses.append(bench.time(project, ["git", "status"]))
            appends.append(time_write(number) if writes else 0)
        cost, status, write = (
            1000 * statistics.median(one[1:]) for one in (added, statuses, appends)
        )
        detail = f"adds {cost:.1f} ms" + f", {write:.1f} of them a write" * writes
        detail += f"; git status takes {status:.1f} ms"
        yield Result(f"{name}, {size:,} files", (cost - write) / status, "×", bound, detail)
    # A hook that fails, or gives up its scan, exits 0 and early.
    config.write_text("")
    changes = json.loads(bench.run(project, [bench.ensemble, "changes", "--json"]))
    own = [one for one in changes if one["agents"] and not one.get("partial")]
    if len(own) < 2 * (bench.rounds + 1):
        raise RuntimeError(f"Only {len(own)} of the calls were recorded in full.")


def measure_week(bench: Bench) -> Iterator[Result]:
    """Play some turns of edits, a formatter and a commit, and scale their changes to a week."""
    project = make_repository(bench, 1_000)
    claude, environ = load_runtime("claude"), {"PI_ENSEMBLE_AGENT": "claude-lead"}

    def fire(name: str, **fields: object) -> None:
        payload = {"session_id": "week", "cwd": str(project), "hook_event_name": name, **fields}
        respond(
            Project(project, cwd=project, environ=bench.environ),
            claude.TRAITS,
            claude.read_event(payload, environ),
            environ=environ,
            find_origin=lambda: Origin(os.getpid()),
            emit=lambda answer: None,
        )

    def call(tool: str, act: Callable[[], object], **tool_input: str) -> None:
        fire("PreToolUse", tool_name=tool, tool_input=tool_input)
        act()
        fire("PostToolUse", tool_name=tool, tool_input=tool_input)

    sent = bench.run(project, [bench.ensemble, "send", "claude-lead", "Work", "--json"])
    fire("SessionStart")
    handoff = json.loads(sent)["messageId"]
    bench.run(project, [bench.ensemble, "ack", handoff, "--from", "claude-lead"])
    commit = ["git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "commit", "-qam"]
    for turn in range(_TURNS_PLAYED):
        first = turn * EDITS_PER_TURN
        for number in range(first, first + EDITS_PER_TURN):
            call("Edit", lambda at=number: _change(project, at), file_path=name_file(number))
        call("Bash", lambda at=first: _change(project, at), command="make format")
        if turn % 5 == 4:
            call("Bash", lambda: bench.run(project, [*commit, "Do a part"]), command="git commit")
        fire("Stop")
    lines = (project / ".pi-ensemble" / "audit.jsonl").read_bytes().splitlines(keepends=True)
    added = sum(len(line) for line in lines if json.loads(line)["action"] == "change")
    leases = sum(len(line) for line in lines if b'"auto":true' in line)
    added_mb, leases_mb = (size * TURNS / _TURNS_PLAYED / 1e6 for size in (added, leases))
    detail = f"changes add {added_mb:.1f} MB; the same turns' leases take {leases_mb:.1f} MB"
    name = f"journal of {TURNS:,} turns / {PLAIN_WEEK_MB} MB"
    yield Result(name, 1 + added_mb / PLAIN_WEEK_MB, "×", 1.5, detail)
