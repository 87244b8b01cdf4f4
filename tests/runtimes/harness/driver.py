"""What every runtime's driver offers."""

from __future__ import annotations

import itertools
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .script import Dialect, Step
from .workspace import RUNTIMES, Workspace

DUMMY_KEY = "dummy-key-for-the-scripted-model"
PROMPT = "Carry on with the work."


class Driver(Dialect):
    """One agent: a real runtime, started in `cwd`, whose model plays `script`."""

    program: str

    def __init__(
        self, workspace: Workspace, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        installed = RUNTIMES / "node_modules/.bin" / self.program
        assert installed.exists(), f"{installed} is missing: run tests/runtimes/setup.sh"
        self.workspace = workspace
        self.cwd = cwd or workspace.project
        names = (f"{self.program}-{number}" for number in itertools.count(1))
        self.name = next(name for name in names if name not in workspace.model.scripts)
        self.script = workspace.model.script(self.name, self)
        self.url = f"{workspace.model.url}/{self.name}"
        self.env = {**self.configure(), **(env or {})}

    def configure(self) -> dict[str, str]:
        """Write a first-time user's settings under HOME; return the variables the runtime needs."""
        raise NotImplementedError

    def headless(self, prompt: str, args: Sequence[str]) -> list[str]:
        """The command line of a one-shot run."""
        raise NotImplementedError

    def trust(self) -> None:
        """Approve what is in the project now, where the runtime approves item by item."""

    def run(
        self,
        *steps: Step,
        prompt: str = PROMPT,
        args: Sequence[str] = (),
        check: bool = True,
        trust: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        """Run headless to the end. With `check`, it must exit 0 having played every step."""
        self.script.add(*steps)
        if trust:
            self.trust()
        argv = self.headless(prompt, args)
        done = self.workspace.run(*argv, cwd=self.cwd, env=self.env, check=check)
        self.workspace.model.check()
        assert self.script.finished or not check, (
            f"steps were left: {list(self.script.steps)}\n{done.stdout}\n{done.stderr}"
        )
        return done

    def saw(self, text: str) -> bool:
        """Whether this agent's model was told `text`."""
        return self.script.saw(text)

    def absolute(self, path: str) -> str:
        return str(self.cwd / path)
