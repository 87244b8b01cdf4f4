"""Nudging through the desktop's own notifications."""

from __future__ import annotations

import html
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence

from ensemble.core.errors import EnsembleError
from ensemble.core.text import make_line, shorten
from ensemble.notify.alerts import Alert

LINES_MAX = 4
LINE_CHARS_MAX = 200
DESKTOP_SECONDS_MAX = 10.0
# The texts are arguments of the script, so none is ever read as AppleScript.
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


class Desktop:
    key = "desktop"
    label = "the desktop"

    def __init__(self, root: str) -> None:
        self._title = make_line(f"ensemble: {os.path.basename(root)}")
        self._program = "osascript" if sys.platform == "darwin" else "notify-send"
        if not shutil.which(self._program):
            raise EnsembleError(
                "no_desktop",
                f"{self._program} is not installed.",
                hint="Install it (on Debian, libnotify-bin), or nudge with --run COMMAND.",
            )

    def nudge(self, mail: Sequence[Alert]) -> str | None:
        lines = [make_line(shorten(_summarise(one), LINE_CHARS_MAX)) for one in mail[:LINES_MAX]]
        lines += [f"…and {len(mail) - LINES_MAX} more"] if mail[LINES_MAX:] else []
        try:
            done = subprocess.run(
                self._spell("\n".join(lines)),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=DESKTOP_SECONDS_MAX,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return f"{self._program} did not start, or did not answer."
        return f"{self._program} failed: {shorten(done.stderr)}." if done.returncode else None

    def _spell(self, body: str) -> list[str]:
        if self._program == "osascript":
            return [self._program, "-e", _APPLESCRIPT, self._title, body]
        # notify-send reads backslash escapes in the body, and the desktop then reads markup.
        plain = html.escape(body, quote=False).replace("\\", "\\\\")
        return [self._program, "--app-name=ensemble", "--", self._title, plain]


def _summarise(alert: Alert) -> str:
    return str(alert.get("summary") or f"{alert['from']} → {alert['to']}: {alert['body']}")
