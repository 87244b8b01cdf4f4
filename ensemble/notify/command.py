"""Nudging through the user's own command."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from tempfile import TemporaryFile

from ensemble.core.formats.jsontext import format_json
from ensemble.notify.alerts import Alert


class ShellCommand:
    """The shell gets the command exactly as the user wrote it. Mail goes to its stdin alone."""

    label = "your command"

    def __init__(self, command: str) -> None:
        self.key = f"run {command}"
        self._command = command

    def nudge(self, mail: Sequence[Alert]) -> str | None:
        try:
            # A pipe would block on a long body if a background child held it without reading.
            with TemporaryFile() as stdin:
                stdin.write(format_json({**mail[0], "more": list(mail[1:])}).encode() + b"\n")
                stdin.seek(0)
                code = subprocess.call(self._command, shell=True, stdin=stdin)
        except OSError as error:
            return f"The command could not start: {error.strerror}."
        if code < 0:
            return f"The command was ended by signal {-code}."
        return f"The command exited with {code}." if code else None
