"""Claude Code."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .driver import DUMMY_KEY, Driver
from .script import Script, Step, tool
from .session import Terminal
from .workspace import update_json

TEAMS_ENV = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}


class Claude(Driver):
    program = "claude"
    # Set it to () to see what the project's own permission rules allow.
    allowed_tools: Sequence[str] = ("Bash",)

    def configure(self) -> dict[str, str]:
        trusted = {"hasTrustDialogAccepted": True}
        update_json(
            self.workspace.home / ".claude.json",
            {
                "hasCompletedOnboarding": True,
                "theme": "dark",
                "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
                "projects": {str(self.workspace.project): trusted, str(self.cwd): trusted},
            },
        )
        return {
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }

    def _permissions(self) -> list[str]:
        allowed = ["--allowedTools", *self.allowed_tools] if self.allowed_tools else []
        return [*allowed, "--permission-mode", "acceptEdits"]

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        return ["claude", "-p", prompt, *self._permissions(), *args]

    def start(self, *args: str, teams: bool = False) -> Terminal:
        if teams:
            self.env.update(TEAMS_ENV)
            args = ("--teammate-mode", "in-process", *args)
        argv = ["claude", *self._permissions(), *args]
        return Terminal(self, argv, ready="accept edits on", leave="/exit")

    def teammate(self, name: str) -> Script:
        """A teammate's script. All plain subagents share the one named "subagent"."""
        return self.workspace.model.script(f"{self.name}/{name}", self)

    def spawn(self, name: str, *steps: Step, prompt: str = "Do your part.") -> Step:
        """The lead's step that starts teammate `name`, who plays `steps`."""
        self.teammate(name).add(*steps)
        args = {"description": name, "prompt": prompt, "subagent_type": "general-purpose"}
        return tool("Agent", {**args, "name": name})

    def shell(self, command: str) -> list[Step]:
        return [tool("Bash", {"command": command})]

    def read(self, path: str) -> list[Step]:
        return [tool("Read", {"file_path": self.absolute(path)})]

    # Claude Code refuses to change a file that the model has not read.
    def write(self, path: str, text: str) -> list[Step]:
        target = self.absolute(path)
        first = self.read(path) if Path(target).exists() else []
        return [*first, tool("Write", {"file_path": target, "content": text})]

    def edit(self, path: str, old: str, new: str) -> list[Step]:
        args = {"file_path": self.absolute(path), "old_string": old, "new_string": new}
        return [*self.read(path), tool("Edit", args)]
