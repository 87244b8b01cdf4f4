"""Gemini CLI."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .driver import DUMMY_KEY, Driver
from .script import Step, tool
from .session import Terminal
from .workspace import update_json

# A named model: the default asks a second model to choose one.
MODEL = "gemini-2.5-flash"
PASTE_SECONDS = 1.0


class GeminiTerminal(Terminal):
    def press(self, *keys: str) -> None:
        # Enter is ignored just after a paste, and a second one may submit the prompt twice.
        time.sleep(PASTE_SECONDS)
        super().press(*keys)

    def is_idle(self) -> bool:
        return super().is_idle() and "esc to cancel" not in self.screen()


class Gemini(Driver):
    program = "gemini"

    def configure(self) -> dict[str, str]:
        folder = self.workspace.home / ".gemini"
        update_json(
            folder / "settings.json",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "privacy": {"usageStatisticsEnabled": False},
                "telemetry": {"enabled": False},
            },
        )
        update_json(folder / "trustedFolders.json", {str(self.cwd): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.url}

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        return ["gemini", "-m", MODEL, "--yolo", *args, "-p", prompt]

    def start(self, *args: str, asks: bool = False) -> Terminal:
        argv = ["gemini", "-m", MODEL, *([] if asks else ["--yolo"]), *args]
        return GeminiTerminal(self, argv, ready="Type your message", leave="/quit")

    def shell(self, command: str) -> list[Step]:
        return [tool("run_shell_command", {"command": command})]

    def read(self, path: str) -> list[Step]:
        return [tool("read_file", {"file_path": path})]

    def write(self, path: str, text: str) -> list[Step]:
        return [tool("write_file", {"file_path": path, "content": text})]

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        change = {"instruction": "Make the change.", "old_string": old, "new_string": new}
        return [tool("replace", {"file_path": path, **change})]
