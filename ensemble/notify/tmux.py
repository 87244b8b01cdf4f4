"""Nudging by typing one fixed line into a tmux pane."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Sequence

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_line
from ensemble.notify.alerts import Alert

# A shell that is left in the pane finds no command called `ensemble:`, and runs nothing.
NUDGE = "ensemble: mail needs your answer. Read it with: ensemble brief --agent {agent}"
PERSON_NUDGE = "ensemble: something needs you. See it with: ensemble status"
TMUX_SECONDS_MAX = 10.0
ECHO_SECONDS_MAX = 5.0
# Terminal interfaces take an Enter that comes with the text for part of the paste.
_SETTLE_SECONDS = 0.2
_LIST_HINT = "List the panes with `tmux list-panes -a`, then start ensemble notify with one."


class Pane:
    """The pane that `target` names now, even if windows are renumbered or the focus moves."""

    def __init__(self, target: str, agent: str) -> None:
        self.label = f"tmux pane {make_line(target)}"
        self._line = NUDGE.format(agent=agent)
        self._id, server = self._locate(target, "was not found")
        # A new server gives out the same pane ids again.
        self._server = server
        self.key = f"tmux {server} {self._id}"

    def nudge(self, mail: Sequence[Alert]) -> str | None:
        self._require_alive()
        line = PERSON_NUDGE if any("need" in one for one in mail) else self._line
        buffer = f"ensemble-{os.getpid()}"
        # Copy mode would swallow the keys.
        self._use("copy-mode", "-q")
        before = self._read_screen()
        _run_tmux("set-buffer", "-b", buffer, line)
        # Pasted, since a dialog would take typed letters for its shortcuts.
        self._use("paste-buffer", "-d", "-p", "-b", buffer)
        if not self._await_echo(_squeeze(line), before):
            self._require_alive()
            return f"The nudge did not show in {self.label}, so Enter was not pressed."
        self._use("send-keys", "Enter")
        return None

    def _await_echo(self, line: str, before: str) -> bool:
        """Tell whether the line reached a prompt. In a dialog, Enter would approve something."""
        deadline = time.monotonic() + ECHO_SECONDS_MAX
        while time.monotonic() < deadline:
            time.sleep(_SETTLE_SECONDS)
            screen = self._read_screen()
            if screen.count(line) > before.count(line):
                return True
            # An earlier nudge may have scrolled away as this one came.
            if screen != before and screen.endswith(line):
                return True
        return False

    def _read_screen(self) -> str:
        return _squeeze(self._use("capture-pane", "-p"))

    def _require_alive(self) -> None:
        if self._locate(self._id, "is gone")[1] != self._server:
            raise self._refuse("is gone", "its server was restarted")

    def _locate(self, target: str, fate: str) -> tuple[str, str]:
        # display-message falls back to another pane, so a command that cannot goes first.
        form = "#{pane_id} #{pid} #{pane_dead}"
        done = _run_tmux(
            "send-keys", "-t", target, "", ";", "display-message", "-p", "-t", target, form
        )
        fields = done.stdout.split()
        if done.returncode or len(fields) != 3:
            raise self._refuse(fate, done.stderr)
        if fields[2] == "1":
            raise self._refuse("is gone", "its program has ended")
        return fields[0], fields[1]

    def _use(self, verb: str, *words: str) -> str:
        done = _run_tmux(verb, "-t", self._id, *words)
        if done.returncode:
            self._require_alive()
            raise self._refuse("cannot be typed into", done.stderr)
        return done.stdout

    def _refuse(self, fate: str, cause: str) -> EnsembleError:
        text = f"The {self.label} {fate}: {make_line(cause.strip())}."
        return EnsembleError("no_pane", text, hint=_LIST_HINT)


def _squeeze(text: str) -> str:
    """Drop what wrapping and a frame around the prompt may add."""
    return "".join(filter(str.isalnum, text))


def _run_tmux(*words: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            ["tmux", *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TMUX_SECONDS_MAX,
            check=False,
        )
    except FileNotFoundError:
        raise EnsembleError(
            "no_tmux", "tmux is not installed.", hint="Install it, or nudge with --run COMMAND."
        ) from None
    except subprocess.TimeoutExpired:
        raise EnsembleError(
            "no_tmux", f"tmux did not answer in {TMUX_SECONDS_MAX:g} seconds.", hint=_LIST_HINT
        ) from None
