"""Calling the installed hooks as a runtime does."""

from __future__ import annotations

import json
import subprocess
import time
import uuid
from pathlib import Path

import psutil

from benchmarks.bench import Bench

_HELPER_SECONDS_MAX = 30
_PI_EVENTS = {"SessionStart": "session_start", "PreToolUse": "tool_call"}
_PI_EVENTS |= {"PostToolUse": "tool_result", "SessionEnd": "session_shutdown"}


class Hooked:
    """A session in a project, with Claude Code's names for events and tools."""

    runtime = ""

    def __init__(self, bench: Bench, project: Path, name: str) -> None:
        self.name, self.project, self.id = name, project, str(uuid.uuid4())
        self.environ = {**bench.environ, "PI_ENSEMBLE_AGENT": name}
        self._bench = bench
        bench.run(project, [bench.ensemble, "install", self.runtime])

    def call(self, event: str, **fields: object) -> tuple[float, str]:
        """Give the seconds that the runtime waits, and the answer."""
        raise NotImplementedError

    def fire(self, event: str, **fields: object) -> str:
        return self.call(event, **fields)[1]

    def find_helper(self) -> psutil.Process | None:
        running = psutil.process_iter(["cmdline"])
        flag = f"--stay={self.id}"
        return next((one for one in running if flag in (one.info["cmdline"] or ())), None)

    def await_helper(self) -> psutil.Process:
        end = time.monotonic() + _HELPER_SECONDS_MAX
        while not ((helper := self.find_helper()) and helper.net_connections("unix")):
            if time.monotonic() > end:
                raise RuntimeError(f"No helper came for {self.name}.")
            time.sleep(0.05)
        return helper

    def check(self) -> None:
        """A hook that fails exits 0, and early."""
        diagnosis = self._bench.run(self.project, [self._bench.ensemble, "doctor"])
        if f"hooks-{self.runtime}-failure" in diagnosis:
            raise RuntimeError(diagnosis)


class ClaudeCode(Hooked):
    """It runs the command in its settings through `sh -c`. A waiting process stands for it."""

    runtime = "claude"

    def __init__(self, bench: Bench, project: Path, name: str = "claude-lead") -> None:
        super().__init__(bench, project, name)
        settings = json.loads((project / ".claude" / "settings.local.json").read_text())
        self.command = settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
        self._process = subprocess.Popen(["sh", "-c", "read _"], stdin=subprocess.PIPE)
        self.environ["CLAUDE_PID"] = str(self._process.pid)
        self.fire("SessionStart", source="startup")

    def call(self, event: str, **fields: object) -> tuple[float, str]:
        payload = {"session_id": self.id, "cwd": str(self.project), "hook_event_name": event}
        return time_shell(self.command, self.project, self.environ, payload | fields)

    def close(self) -> None:
        self.fire("SessionEnd")
        self._process.communicate(b"\n")


class Pi(Hooked):
    """Node loads the installed extension, and times its handlers."""

    runtime = "pi"

    def __init__(self, bench: Bench, project: Path, name: str = "pi-lead") -> None:
        super().__init__(bench, project, name)
        [extension] = (project / ".pi" / "extensions").iterdir()
        self._process = subprocess.Popen(
            ["node", Path(__file__).with_name("pi_host.mjs"), extension, self.id],
            cwd=project,
            env=self.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.fire("SessionStart")

    def call(self, event: str, **fields: object) -> tuple[float, str]:
        assert self._process.stdin and self._process.stdout
        given = dict(fields.get("tool_input", {}))
        given["path"] = given.pop("file_path", None)
        tool = {"toolName": str(fields.get("tool_name")).lower(), "input": given, "content": []}
        print(json.dumps({"type": _PI_EVENTS[event], **tool}), file=self._process.stdin, flush=True)
        seconds, answer = json.loads(self._process.stdout.readline())
        return seconds, answer

    def close(self) -> None:
        self.fire("SessionEnd")
        self._process.communicate()


def time_shell(
    command: str, folder: Path, environ: dict[str, str], payload: dict[str, object]
) -> tuple[float, str]:
    stdin, start = json.dumps(payload).encode(), time.perf_counter()
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd=folder, env=environ, input=stdin, capture_output=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{command} exited with {done.returncode}: {done.stderr.decode()}")
    return seconds, done.stdout.decode()
