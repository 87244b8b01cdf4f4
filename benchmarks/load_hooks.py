"""20 hooked sessions at once, on a local and on a shared ledger: no edit of a held file passes."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.bench import Bench, Result
from ensemble import Ledger

SESSIONS = 20
HELD = "held.py"


class HookedSession:
    """Claude Code's part, played through the real hook. A waiting process stands for it."""

    def __init__(self, bench: Bench, project: Path, name: str) -> None:
        self.name = name
        self._argv, self._project = [bench.ensemble, "hook", "claude"], project
        self._process = subprocess.Popen(["sh", "-c", "read _"], stdin=subprocess.PIPE)
        self._environ = {
            **bench.environ,
            **{"CLAUDE_PID": str(self._process.pid), "PI_ENSEMBLE_AGENT": name},
        }
        self.fire("SessionStart", source="startup")

    def fire(self, event: str, **fields: object) -> str:
        payload = {"session_id": self.name, "cwd": str(self._project), "hook_event_name": event}
        return subprocess.run(
            self._argv,
            cwd=self._project,
            env=self._environ,
            input=json.dumps(payload | fields),
            capture_output=True,
            text=True,
        ).stdout

    def edit(self, path: str, event: str = "PreToolUse") -> str:
        return self.fire(
            event, tool_name="Edit", tool_input={"file_path": f"{self._project}/{path}"}
        )

    def is_denied(self, path: str) -> bool:
        return '"deny"' in self.edit(path)

    def end(self) -> None:
        self.fire("SessionEnd")
        self._process.communicate(b"\n")


def _work(session: HookedSession, until: float) -> Counter[str]:
    """Try the held file, then make an edit that takes a lease, as fast as the hooks allow."""
    counts: Counter[str] = Counter()
    while time.monotonic() < until:
        counts["denied" if session.is_denied(HELD) else "through"] += 1
        own = f"{session.name}.py"
        counts["unleased" if "could not" in session.edit(own) else "leased"] += 1
        session.edit(own, "PostToolUse")
        session.fire("Stop")
    return counts


def _race(bench: Bench, kind: str, project: Path, seconds: float) -> Iterator[Result]:
    sessions = [HookedSession(bench, project, f"editor-{number}") for number in range(SESSIONS)]
    until = time.monotonic() + seconds
    try:
        with ThreadPoolExecutor(SESSIONS) as pool:
            counts = sum(pool.map(_work, sessions, [until] * SESSIONS), Counter())
    finally:
        for session in sessions:
            session.end()
    name = f"{SESSIONS} hooked sessions, {kind}"
    tried = counts["denied"] + counts["through"]
    yield Result(
        f"{name}: edits let through", counts["through"], "", 0, f"of {tried} of a held file"
    )
    yield Result(
        f"{name}: leases missed", counts["unleased"], "", None, f"of {tried}, each said so"
    )
    checks = Ledger(project, environ=bench.environ).doctor()["checks"]
    failures = [check["message"] for check in checks if check["status"] == "fail"]
    yield Result(f"{name}: damaged", len(failures), "", 0, "; ".join(failures[:3]))


def run(bench: Bench) -> Iterator[Result]:
    # Only this half needs the database driver.
    from tests.postgres.server import Server

    seconds = float(os.environ.get("ENSEMBLE_LOAD_SECONDS", "600")) / 5
    claim = [bench.ensemble, "claim", HELD, "--agent", "pi"]
    local, here, there = (bench.make_project(0) for _ in range(3))
    bench.run(local, claim)
    yield from _race(bench, "local", local, seconds)
    with Server() as server:
        for replica in (there, here):
            bench.run(replica, [bench.ensemble, "connect", server.url(), "--name", "load"])
        bench.run(there, claim)
        yield from _race(bench, "shared", here, seconds)
