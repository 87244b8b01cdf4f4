"""An MCP call against the same command as a process.

A call is timed from writing its request to reading its answer, so no client library counts.
"""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Callable, Iterator

from benchmarks.bench import Bench, Result

_BOUND = 0.2


class _Client:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self._input, self._output, self._count = server.stdin, server.stdout, 0
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._tell({"method": "notifications/initialized"})

    def _tell(self, message: dict[str, object]) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def ask(self, method: str, **params: object) -> float:
        """Give the seconds that one successful request takes."""
        self._count += 1
        start = time.perf_counter()
        self._tell({"id": self._count, "method": method, "params": params})
        answer = json.loads(self._output.readline())
        seconds = time.perf_counter() - start
        if "result" not in answer or answer["result"].get("isError"):
            raise RuntimeError(f"{params} failed: {answer}")
        return seconds


def run(bench: Bench) -> Iterator[Result]:
    project = bench.make_project()

    def command(*words: str) -> str:
        return bench.run(project, [bench.ensemble, *words])

    def send() -> str:
        return command("send", "codex", "Review it", "--from", "pi").split()[-1]

    def compare(name: str, prepare: Callable[[], tuple[dict[str, object], list[str]]]) -> Result:
        def time_call(_: int) -> float:
            return client.ask("tools/call", name=name, arguments=prepare()[0])

        def time_process(_: int) -> float:
            return bench.time(project, [bench.ensemble, name, *prepare()[1], *acting])

        acting = [] if name == "search" else ["--agent", "codex"]
        return bench.compare(f"MCP {name} / process", time_call, time_process, _BOUND)

    def with_mail(*words: str) -> tuple[dict[str, object], list[str]]:
        send()
        return {}, list(words)

    def with_handoff() -> tuple[dict[str, object], list[str]]:
        message_id = send()
        return {"messageId": message_id}, [message_id]

    def with_free_path() -> tuple[dict[str, object], list[str]]:
        command("release", "--all", "--agent", "codex")
        return {"paths": ["src/a.py"]}, ["src/a.py"]

    argv = [bench.ensemble, "mcp", "--agent", "codex"]
    with subprocess.Popen(
        argv, cwd=project, env=bench.environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        client = _Client(server)
        yield compare("send", lambda: ({"to": "pi", "body": "Review it"}, ["pi", "Review it"]))
        yield compare("note", lambda: ({"body": "Started"}, ["Started"]))
        yield compare("claim", with_free_path)
        yield compare("search", lambda: ({"text": "races"}, ["races"]))
        yield compare("inbox", lambda: with_mail("--since-last-read"))
        yield compare("wait", with_mail)
        yield compare("brief", with_mail)
        yield compare("ack", with_handoff)
