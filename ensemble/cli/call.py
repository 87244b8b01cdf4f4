"""One run of a command: its ledger, its output and its error boundary."""

from __future__ import annotations

import errno
import os
import sys

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.jsontext import format_json
from ensemble.core.text import make_harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TextIO

    from ensemble.cli.spec import Command
    from ensemble.ledger import Ledger, Project

EXIT_REFUSED = 1
EXIT_USAGE = 2
EXIT_ATTENTION = 3
EXIT_TIMEOUT = 124
_EXIT_INTERRUPTED = 130


def write_stream(stream: TextIO | None, text: str) -> None:
    """Write UTF-8 whatever the locale, unbuffered, so that a failure shows at once."""
    if stream is None:
        # Its descriptor was closed at start-up, and may by now belong to one of our files.
        raise OSError(errno.EBADF, "the stream is closed")
    if os.name == "nt" and stream.isatty():
        # A Windows console takes text, and would show UTF-8 bytes in its own code page.
        stream.write(text)
        stream.flush()
        return
    data = memoryview(text.encode("utf-8", "backslashreplace"))
    while data:
        try:
            data = data[os.write(stream.fileno(), data) :]
        except BlockingIOError:
            from select import select

            select([], [stream], [])


def remark(text: str) -> None:
    """Print on stderr."""
    try:
        write_stream(sys.stderr, make_harmless(text) + "\n")
    except OSError:
        pass


class Call:
    def __init__(self, root: str | None = None, json: bool = False) -> None:
        self.root = root
        self.json = json
        self._ledger: Ledger | None = None
        self._show_progress: Callable[[int, int], None] | None = None

    @property
    def ledger(self) -> Ledger:
        if self._ledger is None:
            from ensemble.ledger import Ledger

            self._ledger = Ledger(self.root, on_remark=remark, on_progress=self._report_progress)
        return self._ledger

    @property
    def project(self) -> Project:
        """What a feature takes. A command passes it on, and never looks inside."""
        return self.ledger.project

    @property
    def on_terminal(self) -> bool:
        """Tell whether a person is looking, and has not asked for JSON."""
        return not self.json and sys.stdout is not None and sys.stdout.isatty()

    def print_text(self, text: str) -> None:
        self._write(make_harmless(text))

    def print_json(self, value: object, *, indent: bool = True) -> None:
        self._write(format_json(value, indent=indent) + "\n")

    def report(self, value: object, lines: Iterable[str]) -> None:
        """Print `value` with `--json`, else the lines."""
        if self.json:
            self.print_json(value)
        else:
            self.print_text("".join(line + "\n" for line in lines))

    def confirm(self, value: object, lines: Iterable[str]) -> None:
        """Report a change that is already on disk: the command succeeded even if this fails."""
        try:
            self.report(value, lines)
        except EnsembleError as error:
            remark(f"Done, but: {error.message}")

    def _write(self, text: str) -> None:
        try:
            write_stream(sys.stdout, text)
        except OSError as error:
            raise EnsembleError(
                "broken_pipe" if error.errno == errno.EPIPE else "output_failed",
                f"Cannot write the output: {error.strerror}.",
                hint="Run the command again; no mail was marked as read.",
            ) from None

    def _report_progress(self, done: int, total: int) -> None:
        if self._show_progress is None and sys.stderr is not None and sys.stderr.isatty():
            from ensemble.cli.terminal import start_progress

            self._show_progress = start_progress()
        if self._show_progress:
            self._show_progress(done, total)


def execute(command: Command, values: dict[str, Any]) -> int:
    call = Call(values.pop("root"), values.pop("json", False))
    values.pop("any_agent", None)
    try:
        return command.handler(call, **values) or 0
    except EnsembleError as error:
        if error.code != "broken_pipe":
            remark(str(error))
        return EXIT_TIMEOUT if error.code == "timeout" else EXIT_REFUSED
    except OSError as error:
        remark(f"{error.filename or 'ensemble'}: {error.strerror}.\nCheck with: ensemble doctor")
        return EXIT_REFUSED
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
