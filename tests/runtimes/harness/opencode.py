"""OpenCode 2."""

from __future__ import annotations

from collections.abc import Sequence

from .driver import DUMMY_KEY, Driver
from .script import Step, tool
from .session import Terminal
from .workspace import update_json

# These built-in plugins look for model servers on fixed local ports, which are not the test's.
PROBES_OFF = [f"-opencode.provider.{name}" for name in ("lmstudio", "ollama", "vllm")]


class OpenCode(Driver):
    program = "opencode"

    def configure(self) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": DUMMY_KEY},
            "models": {"scripted": {"name": "scripted"}},
        }
        update_json(
            self.workspace.home / ".config/opencode/opencode.json",
            {
                "provider": {self.name: provider},
                "model": f"{self.name}/scripted",
                "plugins": PROBES_OFF,
            },
        )
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_FREE_MODELS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        # A private server, so that a test never meets the background service of the person.
        model = f"{self.name}/scripted"
        return ["opencode", "run", "--standalone", "--auto", "--model", model, *args, prompt]

    def start(self, *args: str, asks: bool = False) -> Terminal:
        """Open the terminal interface, with the model of the latest driver."""
        if asks:
            settings = self.workspace.home / ".config/opencode/opencode.json"
            update_json(settings, {"permission": {"bash": "ask"}})
        argv = ["opencode", "--standalone", *([] if asks else ["--auto"]), *args]
        return Terminal(self, argv, ready="scripted", leave="/exit")

    def shell(self, command: str) -> list[Step]:
        return [tool("shell", {"command": command})]

    def read(self, path: str) -> list[Step]:
        return [tool("read", {"path": path})]

    def write(self, path: str, text: str) -> list[Step]:
        return [tool("write", {"path": path, "content": text})]

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        return [tool("edit", {"path": path, "oldString": old, "newString": new})]
