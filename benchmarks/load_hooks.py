"""20 hooked sessions edit files at once, on a local and on a shared ledger, while helpers die."""

from __future__ import annotations

import os
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Result
from benchmarks.hooked import ClaudeCode
from ensemble import Ledger
from ensemble.core.errors import EnsembleError
from tests.postgres.server import Server

SESSIONS = 20
HELD = "held.py"
_KILL_SECONDS = 2
_MAIL = re.compile(r"<mail \d+>")


class Editor:
    def __init__(self, session: ClaudeCode) -> None:
        self.session = session
        self.counts: Counter[str] = Counter()
        self.sent: list[str] = []
        self.shown: list[str] = []

    def fire(self, event: str, **fields: object) -> str:
        answer = self.session.fire(event, **fields)
        self.shown += _MAIL.findall(answer)
        return answer

    def edit(self, name: str) -> str:
        """Add a line to the file unless that is denied, and give the hook's answer."""
        path, number = self.session.project / name, sum(self.counts.values())
        call = {"tool_name": "Edit", "tool_input": {"file_path": str(path)}}
        answer = self.fire("PreToolUse", tool_use_id=f"call-{number}", **call)
        if '"deny"' not in answer:
            with path.open("a") as file:
                file.write(f"{self.session.name} {number}\n")
            self.fire("PostToolUse", tool_use_id=f"call-{number}", **call)
        return answer

    def work(self, until: float) -> None:
        """Try the held file, then edit a free one, as fast as the hooks allow."""
        while time.monotonic() < until:
            self.fire("UserPromptSubmit", prompt="Go on")
            answer = self.edit(HELD)
            self.counts["denied" if '"deny"' in answer else "through"] += 1
            if '"deny"' not in answer:
                print(f"{self.session.name} got through, and was told: {answer}")
            self.edit(f"{self.session.name}.py")
            self.counts["edits"] += 1
            self.fire("Stop")


def _disturb(editors: list[Editor], ledger: Ledger, until: float) -> int:
    """Send mail and kill helpers, and give the number killed."""
    kills = 0
    while time.monotonic() < until:
        editor = random.choice(editors)
        body = f"<mail {len(editor.sent)}>"
        with suppress(EnsembleError):
            ledger.send(editor.session.name, body, agent="pi", type="note")
            editor.sent.append(body)
        with suppress(psutil.NoSuchProcess):
            if helper := editor.session.find_helper():
                helper.kill()
                kills += 1
        time.sleep(_KILL_SECONDS)
    return kills


def _race(bench: Bench, kind: str, project: Path, seconds: float) -> Iterator[Result]:
    ledger = Ledger(project, environ=bench.environ)
    editors = [Editor(ClaudeCode(bench, project, f"editor-{number}")) for number in range(SESSIONS)]
    try:
        for editor in editors:
            editor.session.await_helper()
        until = time.monotonic() + seconds
        with ThreadPoolExecutor(SESSIONS) as pool:
            working = [pool.submit(editor.work, until) for editor in editors]
            kills = _disturb(editors, ledger, until)
            for one in working:
                one.result()
        for editor in editors:
            editor.fire("UserPromptSubmit", prompt="Any mail?")
    finally:
        for editor in editors:
            editor.session.close()
    name, counts = f"{SESSIONS} sessions, {kind}", sum((one.counts for one in editors), Counter())
    tried = counts["denied"] + counts["through"]
    detail = f"of {tried} of a held file, with {kills} helpers killed"
    yield Result(f"{name}: edits let through", counts["through"], "", 0, detail)
    wrong = sum(one.shown.count(body) != 1 for one in editors for body in one.sent)
    sent = sum(len(one.sent) for one in editors)
    yield Result(f"{name}: mail lost or shown twice", wrong, "", 0, f"of {sent}")
    changes = ledger.changes()
    recorded = sum(len(one["files"]) for one in changes if one["agents"])
    edits = counts["edits"] + counts["through"]
    detail = f"{edits} made, {recorded} recorded"
    yield Result(f"{name}: edits not recorded once", abs(edits - recorded), "", 0, detail)
    others = sum(
        one["agents"] not in ([], [Path(file["path"]).stem])
        for one in changes
        for file in one["files"]
    )
    yield Result(f"{name}: edits put down to another", others, "", 0, f"of {recorded} recorded")
    failures = [one["message"] for one in ledger.doctor()["checks"] if one["status"] == "fail"]
    yield Result(f"{name}: damaged", len(failures), "", 0, "; ".join(failures[:3]))


def run(bench: Bench) -> Iterator[Result]:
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
