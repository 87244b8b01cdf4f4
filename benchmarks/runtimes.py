"""What hooks add to a tool call in the real runtimes. Run it by name, after their `setup.sh`."""

from __future__ import annotations

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from benchmarks.bench import Bench, Result
from tests.runtimes.harness import Claude, Codex, Model, Pi, Workspace, call, shell, update_json
from tests.runtimes.harness.driver import Driver
from tests.runtimes.harness.gemini import Gemini
from tests.runtimes.harness.opencode import OpenCode

_WARMING_CALLS = 5
SetUp = Callable[[Workspace, str], object]


def _install(workspace: Workspace, name: str) -> None:
    workspace.ensemble("install", name)


def _install_plain(workspace: Workspace, name: str) -> None:
    _install(workspace, name)
    (workspace.project / ".pi-ensemble" / "config.yaml").write_text("helper: off\n")


class _Silent(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\n{}")


def _point_at(port: int) -> SetUp:
    groups = [{"hooks": [{"type": "http", "url": f"http://127.0.0.1:{port}/"}]}]
    settings = {"hooks": {"PreToolUse": groups, "PostToolUse": groups}}
    return lambda at, _: update_json(at.project / ".claude" / "settings.local.json", settings)


def _time_call(runtime: type[Driver], set_up: SetUp, calls: int) -> float:
    """Give the median milliseconds from one request to the model to the next."""
    with closing(Model()) as model, closing(Workspace(model)) as workspace:
        set_up(workspace, runtime.program)
        moments: list[float] = []
        clock = call(lambda _: moments.append(time.perf_counter()))
        # Gemini CLI takes a repeated command for a loop.
        commands = [shell(f"echo {number}") for number in range(_WARMING_CALLS + calls)]
        runtime(workspace).run(*(step for command in commands for step in (clock, command)))
    return 1000 * statistics.median(b - a for a, b in pairwise(moments[_WARMING_CALLS:]))


def run(bench: Bench) -> Iterator[Result]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Silent) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for runtime in (Claude, Pi, Codex, Gemini, OpenCode):
            ways: dict[str, SetUp] = {"no hooks": lambda *_: None, "helper": _install}
            ways["plain hooks"] = _install_plain
            if runtime is Claude:
                ways["http hooks that do nothing"] = _point_at(server.server_port)
            for way, set_up in ways.items():
                millis = _time_call(runtime, set_up, bench.rounds)
                yield Result(f"a shell call in {runtime.program}, {way}", millis, "ms")
        server.shutdown()
