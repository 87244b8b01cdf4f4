"""A runtime left running, as a person would have it open."""

from __future__ import annotations

import os
import shlex
import signal
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from . import processes
from .driver import PROMPT, Driver
from .script import Say, Step, say
from .workspace import TIMEOUT_SECONDS

T = TypeVar("T")

TYPED_TAIL_CHARS = 20


class Session:
    pid: int

    def __init__(self, driver: Driver) -> None:
        self.driver = driver

    def type(self, line: str) -> None:
        """Enter a prompt or a slash command, without waiting for what follows."""
        raise NotImplementedError

    def screen(self) -> str:
        raise NotImplementedError

    def is_idle(self) -> bool:
        raise NotImplementedError

    def quit(self) -> None:
        """Leave as a person would, and wait for the process to end."""
        raise NotImplementedError

    def kill(self) -> None:
        """End the runtime with no chance to say so. A launcher's children go with it."""
        for pid in [self.pid, *processes.descendants(of=self.pid)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def wait_for(
        self, condition: Callable[[], T], what: str = "the condition", timeout=TIMEOUT_SECONDS
    ) -> T:
        return self.driver.workspace.wait_for(condition, what, timeout, self.screen)

    def wait_saw(self, text: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self.wait_for(lambda: self.driver.saw(text), f"{text!r} to reach the model", timeout)

    def wait_idle(self) -> None:
        """Wait until every step added so far is played and the last turn is over."""
        self.wait_for(lambda: self.driver.script.finished, "the script to finish")
        self.wait_for(self.is_idle, "the turn to end")
        self.driver.workspace.model.check()

    def turn(self, *steps: Step, prompt: str = PROMPT) -> None:
        """Enter `prompt`, play `steps` and wait until the session is idle again."""
        # The runtime asks once more after a last tool call; wait for that request too.
        self.driver.script.add(*steps)
        if not steps or not isinstance(steps[-1], Say):
            self.driver.script.add(say(f"Turn {uuid.uuid4().hex[:8]} is done."))
        self.type(prompt)
        self.wait_idle()


class Terminal(Session):
    """A terminal interface in a tmux server of its own."""

    def __init__(self, driver: Driver, argv: Sequence[str], ready: str, leave: str) -> None:
        super().__init__(driver)
        self._leave = leave
        self.socket = str(driver.workspace.root / f"tmux-{uuid.uuid4().hex[:8]}")
        settings = driver.workspace.root / "tmux.conf"
        settings.write_text("set -g remain-on-exit on\n")
        size = ("-x", "200", "-y", "50")
        started = self.tmux(
            *("-u", "-f", str(settings), "new-session", "-d", *size),
            *("-P", "-F", "#{pane_id} #{pane_pid}", "exec " + shlex.join(argv)),
        )
        self.pane, self.pid = started.split()[0], int(started.split()[1])
        self.wait_for(lambda: ready in self.screen(), f"{driver.program} to start")

    def tmux(self, *args: str) -> str:
        argv = ("tmux", "-S", self.socket, *args)
        return self.driver.workspace.run(*argv, cwd=self.driver.cwd, env=self.driver.env).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-t", self.pane)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", "-t", self.pane, *keys)

    def type(self, line: str) -> None:
        # Enter that comes with the text is taken for part of a paste.
        tail = line[-TYPED_TAIL_CHARS:]
        shown = self.screen().count(tail)
        self.tmux("set-buffer", "--", line)
        self.tmux("paste-buffer", "-p", "-t", self.pane)
        self.wait_for(lambda: self.screen().count(tail) > shown, f"{line!r} to be shown")
        self.press("Enter")

    def is_idle(self) -> bool:
        """The last answer is drawn, and the hint on how to interrupt a turn is gone."""
        screen = self.screen()
        return self.driver.script.last_said in screen and "to interrupt" not in screen

    def quit(self) -> None:
        self.type(self._leave)
        self.wait_for(self._is_gone, f"{self.driver.program} to end")

    def _is_gone(self) -> bool:
        # tmux collects ended children whenever one of them ends, so give it one.
        self.tmux("run-shell", "true")
        return not Path("/proc", str(self.pid)).exists()
