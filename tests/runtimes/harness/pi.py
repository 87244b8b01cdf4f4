"""Pi."""

from __future__ import annotations

from collections.abc import Sequence

from .driver import DUMMY_KEY, Driver
from .lines import JsonLines
from .script import Step, tool
from .session import Session
from .workspace import update_json


class Pi(Driver):
    program = "pi"

    def configure(self) -> dict[str, str]:
        provider = {
            "baseUrl": f"{self.url}/v1",
            "api": "openai-completions",
            "apiKey": DUMMY_KEY,
            "models": [{"id": "scripted"}],
        }
        models = self.workspace.home / ".pi/agent/models.json"
        update_json(models, {"providers": {self.name: provider}})
        return {"PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}

    def command(self, *args: str) -> list[str]:
        return ["pi", "--offline", "--approve", "--model", f"{self.name}/scripted", *args]

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        return self.command(*args, "-p", prompt)

    def start(self, *args: str) -> PiSession:
        return PiSession(self, self.command("--mode", "rpc", *args))

    def shell(self, command: str) -> list[Step]:
        return [tool("bash", {"command": command})]

    def read(self, path: str) -> list[Step]:
        return [tool("read", {"path": path})]

    def write(self, path: str, text: str) -> list[Step]:
        return [tool("write", {"path": path, "content": text})]

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        return [tool("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})]


class PiSession(Session):
    """Pi in RPC mode. `rpc.messages` holds its events, notifications included."""

    def __init__(self, driver: Pi, argv: Sequence[str]) -> None:
        super().__init__(driver)
        self.rpc = JsonLines(driver, argv)
        self.pid = self.rpc.process.pid
        self.rpc.ask({"type": "get_state"})

    def type(self, line: str) -> None:
        reply = self.rpc.ask({"type": "prompt", "message": line})
        assert reply["success"], reply

    def screen(self) -> str:
        return self.rpc.tail()

    def is_idle(self) -> bool:
        # The reply follows every event sent before it, so none is still in the pipe.
        self.rpc.ask({"type": "get_state"})
        kinds = [message.get("type") for message in self.rpc.messages]
        marks = [kind for kind in kinds if kind in ("agent_start", "agent_settled")]
        return marks[-1:] != ["agent_start"]

    def quit(self) -> None:
        self.rpc.close()
