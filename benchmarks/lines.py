"""Editing one file: by many sessions at once, and many times over."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from benchmarks.bench import Bench, Result
from benchmarks.hooked import ClaudeCode
from benchmarks.work import make_repository
from ensemble import Ledger

SESSIONS, EDITS_EACH, PAUSE_SECONDS, CROWD_BOUND = 8, 30, 0.5, 1.1
LINES, EARLY, LATE, GROWTH_BOUND = 10_000, 10, 500, 1.25
_FILE = "shared.py"


def _start(bench: Bench, stack: ExitStack, count: int, lines: int) -> list[ClaudeCode]:
    project = make_repository(bench, 100)
    (project / _FILE).write_text("".join(f"value_{at} = {at}\n" for at in range(lines)))
    bench.run(project, ["git", "add", "--all"])
    bench.run(project, ["git", "commit", "-qm", "Add the shared file"])
    sessions = [
        stack.enter_context(closing(ClaudeCode(bench, project, f"editor-{number}")))
        for number in range(count)
    ]
    for session in sessions:
        session.await_helper()
    return sessions


def _edit(session: ClaudeCode, at: int) -> float:
    """Rewrite one committed line as an edit tool does, and give the time that the hooks took."""
    path = session.project / _FILE
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(path)}, "tool_use_id": str(at)}
    seconds = session.call("PreToolUse", **call)[0]
    path.write_text(path.read_text().replace(f"value_{at} = {at}\n", f"edited_{at} = None\n"))
    return seconds + session.call("PostToolUse", **call)[0]


def _count_owned(bench: Bench, session: ClaudeCode) -> int:
    diffs = Ledger(session.project, environ=bench.environ).diff(author=session.name)
    return sum(one["added"] for one in diffs if one["agents"] == [session.name])


def _time_crowd(bench: Bench, sessions: Sequence[ClaudeCode]) -> float:
    def work(number: int) -> None:
        for turn in range(EDITS_EACH):
            _edit(sessions[number], turn * SESSIONS + number)
            time.sleep(PAUSE_SECONDS)

    began = time.perf_counter()
    with ThreadPoolExecutor(len(sessions)) as pool:
        list(pool.map(work, range(len(sessions))))
    seconds = time.perf_counter() - began
    if (owned := [_count_owned(bench, one) for one in sessions]) != [EDITS_EACH] * len(sessions):
        raise RuntimeError(f"Of {EDITS_EACH} lines each, the sessions own {owned}.")
    return seconds


def run(bench: Bench) -> Iterator[Result]:
    times = []
    for count in (SESSIONS, 1):
        with ExitStack() as stack:
            times.append(_time_crowd(bench, _start(bench, stack, count, 500)))
    detail = "{:.1f} s against {:.1f} s".format(*times)
    yield Result(
        f"{SESSIONS} sessions in one file / one", times[0] / times[1], "×", CROWD_BOUND, detail
    )
    with ExitStack() as stack:
        [late], [early] = (_start(bench, stack, 1, LINES) for _ in range(2))
        step, around = LINES // (LATE + EARLY), EARLY // 2
        for session, count in ((late, LATE), (early, EARLY)):
            for number in range(count - around):
                _edit(session, number * step)
        pairs = [
            (_edit(late, (LATE + by) * step), _edit(early, (EARLY + by) * step))
            for by in range(-around, around)
        ]
        if _count_owned(bench, late) != LATE + around:
            raise RuntimeError("Not every edit was recorded.")
    ours, theirs = (1000 * statistics.median(side) for side in zip(*pairs, strict=True))
    ratio, detail = (
        statistics.median(a / b for a, b in pairs),
        f"{ours:.1f} ms against {theirs:.1f} ms",
    )
    yield Result(f"edit {LATE} / edit {EARLY}, {LINES:,} lines", ratio, "×", GROWTH_BOUND, detail)
