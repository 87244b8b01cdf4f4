"""What recording and committing changes cost, by the size of the repository."""

from __future__ import annotations

import json
import os
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench, Result, Timed
from benchmarks.hcom import time_edit_hooks
from benchmarks.hooked import ClaudeCode
from ensemble.hooks.dispatch import respond
from ensemble.runtimes import load_runtime
from ensemble.sessions.signals import Origin
from ensemble.store.project import Project

# By the number of files, the bound of `ensemble commit`.
SIZES = {5_000: 5.0, 100_000: 3.0}
EDIT_BOUND, WRITING_BOUND, COMMAND_BOUND = 1.5, 2.0, 2.5
# The week's turns, the files that each edits, and the journal's size without changes.
TURNS, EDITS_PER_TURN, PLAIN_WEEK_MB = 2_000, 5, 7.9
_TURNS_PLAYED = 40
_FILES_PER_FOLDER = 50
_UNCOMMITTED = 20


def run(bench: Bench) -> Iterator[Result]:
    hcom = time_edit_hooks(bench, bench.make_project())
    for size in SIZES:
        with closing(ClaudeCode(bench, make_repository(bench, size))) as session:
            session.await_helper()
            yield from measure_calls(bench, session, size, hcom)
            yield measure_commit(bench, session, size)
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
    bench.run(project, ["git", "config", "user.name", "bench"])
    bench.run(project, ["git", "config", "user.email", "bench@example.invalid"])
    bench.run(project, ["git", "config", "maintenance.auto", "false"])
    bench.run(project, ["git", "add", "--all"])
    bench.run(project, ["git", "commit", "--quiet", "--message", "Start"])
    for number in range(_UNCOMMITTED):
        _change(project, size - 1 - number)
    return project


def _change(project: Path, number: int) -> None:
    with (project / name_file(number)).open("a") as file:
        file.write(f"STAMP = {time.time_ns()}\n")


def measure_calls(bench: Bench, session: ClaudeCode, size: int, hcom: Timed) -> Iterator[Result]:
    """Time both hooks of a call, as the runtime waits for them."""
    project, numbers = session.project, iter(range(size))

    def play(command: str, *, writes: bool, files: int = _UNCOMMITTED) -> Timed:
        def timed(_: int) -> float:
            number = next(numbers) % files
            path = str(project / name_file(size - 1 - number))
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            if not command:
                call = {"tool_name": "Edit", "tool_input": {"file_path": path}}
            seconds = session.call("PreToolUse", **call)[0]
            if writes:
                _change(project, size - 1 - number)
            return seconds + session.call("PostToolUse", **call)[0]

        return timed

    def status(_: int) -> float:
        return bench.time(project, ["git", "status"])

    cases = (
        ("a further edit / hcom's two", play("", writes=True, files=1), hcom, EDIT_BOUND),
        ("a writing command / git status", play("make it", writes=True), status, WRITING_BOUND),
        ("another command / git status", play("make test", writes=False), status, COMMAND_BOUND),
        ("a grep / git status", play("grep -rn VALUE src | head", writes=False), status, None),
        # Git has to be asked about a file that holds no work yet.
        ("a first edit / hcom's two", play("", writes=True, files=size), hcom, EDIT_BOUND),
    )
    for name, *pair, bound in cases:
        yield bench.compare(f"hooks of {name}, {size:,} files", *pair, bound)
    # A hook that fails, or gives up its scan, exits 0 and early.
    changes = json.loads(bench.run(project, [bench.ensemble, "changes", "--json"]))
    own = [one for one in changes if one["agents"] and not one.get("partial")]
    if len(own) < 3 * (bench.rounds + 2):
        raise RuntimeError(f"Only {len(own)} of the calls were recorded in full.")


def measure_commit(bench: Bench, session: ClaudeCode, size: int) -> Result:
    """Time the commit of one recorded edit, within the agent's call as it would be."""
    project, numbers = session.project, iter(range(size))

    def commit_with(*argv: str) -> Timed:
        def timed(_: int) -> float:
            number = next(numbers)
            path = str(project / name_file(number))
            edit = {"tool_name": "Edit", "tool_input": {"file_path": path}}
            call = {"tool_name": "Bash", "tool_input": {"command": shlex.join(argv)}}
            session.fire("PreToolUse", **edit)
            _change(project, number)
            session.fire("PostToolUse", **edit)
            session.fire("PreToolUse", **call)
            seconds = bench.time(project, argv)
            session.fire("PostToolUse", **call)
            return seconds

        return timed

    bench.run(project, ["git", "commit", "-qam", "What was left"])
    ours = commit_with(bench.ensemble, "commit", "-m", "Work", "--agent", session.name)
    theirs = commit_with("git", "commit", "-a", "-m", "Work")
    return bench.compare(f"commit / git commit -a, {size:,} files", ours, theirs, SIZES[size])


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
    commit = ["git", "commit", "-qam"]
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
    added_mb = added * TURNS / _TURNS_PLAYED / 1e6
    detail = f"changes add {added_mb:.1f} MB"
    name = f"journal of {TURNS:,} turns / {PLAIN_WEEK_MB} MB"
    yield Result(name, 1 + added_mb / PLAIN_WEEK_MB, "×", 1.5, detail)
