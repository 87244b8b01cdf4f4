"""Codex CLI."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from .driver import Driver
from .lines import JsonLines
from .script import Step, tool
from .session import Terminal

# gpt-5.5 is the only bundled model that calls tools directly and not from a script. The last
# table marks the offer of its successor as seen.
SETTINGS = """\
model = "gpt-5.5"
model_provider = "{provider}"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "workspace-write"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
plugins = false
daemon_updates = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
"""


class Codex(Driver):
    program = "codex"

    @property
    def settings(self) -> Path:
        return self.workspace.home / ".codex/config.toml"

    def configure(self) -> dict[str, str]:
        self.settings.parent.mkdir(exist_ok=True)
        current = self.settings.read_text() if self.settings.exists() else ""
        if "model_provider =" not in current:
            # Top-level keys must precede every table, so these go first.
            self.settings.write_text(SETTINGS.format(provider=self.name) + current)
        provider = {"name": self.name, "base_url": f"{self.url}/v1", "wire_api": "responses"}
        self._set_table("model_providers", self.name, provider)
        for folder in (self.workspace.project, self.cwd):
            self._set_table("projects", str(folder), {"trust_level": "trusted"})
        return {}

    def _set_table(self, parent: str, key: str, values: dict[str, str]) -> None:
        header = f"[{parent}.{json.dumps(key, ensure_ascii=False)}]\n"
        before, _, rest = self.settings.read_text().partition(header)
        after = "".join(rest.partition("\n[")[1:])
        rows = "".join(f"{name} = {json.dumps(value)}\n" for name, value in values.items())
        self.settings.write_text(f"{before.rstrip()}\n\n{header}{rows}{after}")

    def hooks(self) -> list[dict]:
        """The hooks Codex finds from `cwd`, each with `key`, `currentHash` and `trustStatus`."""
        server = JsonLines(self, ["codex", "app-server"])
        client = {"name": "tests", "version": "0"}
        server.ask({"method": "initialize", "params": {"clientInfo": client}})
        server.send({"method": "initialized"})
        reply = server.ask({"method": "hooks/list", "params": {"cwds": [str(self.cwd)]}})
        server.close()
        return [hook for folder in reply["result"]["data"] for hook in folder["hooks"]]

    def trust(self) -> None:
        """What a person does in `/hooks`."""
        for hook in self.hooks():
            self._set_table("hooks.state", hook["key"], {"trusted_hash": hook["currentHash"]})

    def _provider(self) -> list[str]:
        # The first driver needs no override, so it starts exactly as a person's Codex does.
        is_default = f'model_provider = "{self.name}"' in self.settings.read_text()
        return [] if is_default else ["-c", f'model_provider="{self.name}"']

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        return ["codex", "exec", *self._provider(), *args, prompt]

    def start(self, *args: str, trust: bool = True) -> Terminal:
        if trust:
            self.trust()
        return Terminal(self, ["codex", *self._provider(), *args], ready="GPT-5.5", leave="/quit")

    def shell(self, command: str) -> list[Step]:
        return [tool("exec_command", {"cmd": command, "yield_time_ms": 30_000})]

    def read(self, path: str) -> list[Step]:
        return self.shell(f"cat {shlex.quote(path)}")

    def write(self, path: str, text: str) -> list[Step]:
        return [_patch(f"*** Add File: {path}\n{_marked('+', text)}")]

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        return [_patch(f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}")]


def _marked(mark: str, text: str) -> str:
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


def _patch(body: str) -> Step:
    return tool("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")
