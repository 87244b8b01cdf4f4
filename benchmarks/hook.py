"""The installed hooks, which run before and after every tool call, and the helper behind them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.bench import Bench, Result, Timed
from benchmarks.hcom import time_quickest_hook
from benchmarks.hooked import ClaudeCode, Hooked, Pi
from tests.postgres.server import Server

HCOM_BOUND, STATUS_BOUND, SHARED_BOUND = 1.0, 1.15, 1.25
LOCAL_MB_MAX, SHARED_MB_MAX, IDLE_PERCENT_MAX = 30, 60, 1
_IDLE_SECONDS = 20


def _before(tool: str, **tool_input: str) -> dict[str, object]:
    return {"event": "PreToolUse", "tool_name": tool, "tool_input": tool_input}


AFTER, READING, DENIED = "after a read", "before a command", "a denial"
CASES: dict[str, Callable[[int], dict[str, object]]] = {
    AFTER: lambda _: {"event": "PostToolUse", "tool_name": "Read", "tool_input": {}},
    READING: lambda _: _before("Bash", command="cd src && grep -rn race . 2>&1 | tail -20"),
    DENIED: lambda _: _before("Edit", file_path="theirs.py"),
    "before an edit of a held file": lambda _: _before("Edit", file_path="mine.py"),
    "at a stop": lambda _: {"event": "Stop"},
}
WRITING_NOTHING = (AFTER, READING, DENIED)


def _start(bench: Bench, runtime: type[ClaudeCode | Pi], project: Path) -> ClaudeCode | Pi:
    session = runtime(bench, project)
    bench.run(project, [bench.ensemble, "claim", "mine.py", "--agent", session.name])
    bench.run(project, [bench.ensemble, "claim", "theirs.py", "--agent", "pi"])
    return session


def _time(session: Hooked, case: str) -> Timed:
    def timed(number: int) -> float:
        call = CASES[case](number)
        seconds, answer = session.call(**call)
        if call["event"] == "PreToolUse" and case != DENIED:
            session.call(**call | {"event": "PostToolUse"})
        if ("theirs.py" in answer) != (case == DENIED):
            raise RuntimeError(f"{case}: {answer or 'no answer'}")
        return seconds

    return timed


def _time_status(bench: Bench, project: Path) -> Timed:
    return lambda _: bench.time(project, [bench.ensemble, "status"])


def _measure_idle(session: Hooked, kind: str, mb_max: int) -> Iterator[Result]:
    helper = session.await_helper()
    before = sum(helper.cpu_times()[:2])
    time.sleep(_IDLE_SECONDS)
    percent = 100 * (sum(helper.cpu_times()[:2]) - before) / _IDLE_SECONDS
    yield Result(f"idle helper, {kind}: memory", helper.memory_info().rss / 1e6, "MB", mb_max)
    yield Result(f"idle helper, {kind}: processor", percent, "%", IDLE_PERCENT_MAX)


def run(bench: Bench) -> Iterator[Result]:
    hcom = time_quickest_hook(bench, bench.make_project())
    for runtime in (ClaudeCode, Pi):
        with closing(_start(bench, runtime, bench.make_project())) as session:
            session.await_helper()
            name, status = f"{session.runtime} hook", _time_status(bench, session.project)
            for case in WRITING_NOTHING:
                timed = _time(session, case)
                yield bench.compare(f"{name} {case} / hcom post", timed, hcom, HCOM_BOUND)
            for case in list(CASES)[len(WRITING_NOTHING) :] if runtime is ClaudeCode else ():
                timed = _time(session, case)
                yield bench.compare(f"{name} {case} / status", timed, status, STATUS_BOUND)
            session.check()
            if runtime is ClaudeCode:
                yield from _measure_idle(session, "local", LOCAL_MB_MAX)
    yield from _compare_shared(bench)
    yield from _compare_plain(bench)


def _compare_shared(bench: Bench) -> Iterator[Result]:
    replica = bench.make_project()
    with Server() as server:
        bench.run(replica, [bench.ensemble, "connect", server.url(), "--name", "hooks"])
        with (
            closing(_start(bench, ClaudeCode, replica)) as shared,
            closing(_start(bench, ClaudeCode, bench.make_project())) as local,
        ):
            shared.await_helper()
            local.await_helper()
            for case in WRITING_NOTHING:
                pair = _time(shared, case), _time(local, case)
                yield bench.compare(f"hook {case}, shared / local", *pair, SHARED_BOUND)
            shared.check()
            yield from _measure_idle(shared, "shared", SHARED_MB_MAX)


def _compare_plain(bench: Bench) -> Iterator[Result]:
    project = bench.make_project()
    (project / ".pi-ensemble" / "config.yaml").write_text("helper: off\n")
    with closing(_start(bench, ClaudeCode, project)) as session:
        for case in (AFTER, DENIED):
            timed, status = _time(session, case), _time_status(bench, project)
            yield bench.compare(f"hook {case}, no helper / status", timed, status, None)
        session.check()
