"""A child process that speaks JSON lines on stdin and stdout."""

from __future__ import annotations

import json
import subprocess
import threading
import uuid
from collections.abc import Sequence

from .driver import Driver
from .workspace import TIMEOUT_SECONDS


class JsonLines:
    def __init__(self, driver: Driver, argv: Sequence[str]) -> None:
        self.messages: list[dict] = []
        self.output: list[str] = []
        self._workspace = driver.workspace
        self.process = subprocess.Popen(
            argv,
            cwd=driver.cwd,
            env={**driver.workspace.env, **driver.env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                self.output.append(line)
                if line.startswith("{"):
                    self.messages.append(json.loads(line))

    def tail(self) -> str:
        return "".join(line[:300].rstrip() + "\n" for line in self.output[-40:])

    def send(self, message: dict) -> None:
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()

    def ask(self, message: dict) -> dict:
        """Send `message` with a new id and return the reply that carries it."""
        key = uuid.uuid4().hex
        self.send({"id": key, **message})

        def reply() -> dict | None:
            assert self.process.poll() is None, f"{self.process.args} ended\n{self.tail()}"
            return next((each for each in self.messages if each.get("id") == key), None)

        return self._workspace.wait_for(reply, f"a reply to {message}", details=self.tail)

    def close(self) -> None:
        self.process.stdin.close()
        self.process.wait(TIMEOUT_SECONDS)
