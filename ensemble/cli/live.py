"""Keeping the view of `ensemble watch` up to date, and listening for its two keys."""

from __future__ import annotations

import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, Group
from rich.live import Live

from ensemble.cli.screen import draw_screen
from ensemble.dashboard.glance import REFRESH_SECONDS, take_glance
from ensemble.dashboard.tail import watch_journal
from ensemble.ledger import Project

_KEY_POLL_SECONDS = 0.1


def show_live(project: Project, *, routine: bool) -> None:
    """Redraw until `q` or an interrupt, and leave the terminal as it was."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    console = Console()
    with watch_journal(project) as watcher:
        # Read before taking the screen, so that a rebuild can show its progress.
        glance = take_glance(project, routine=routine)
        with _listen() as read_keys, Live(console=console, screen=True, auto_refresh=False) as live:
            drawn = None
            while True:
                size = console.size
                lines = draw_screen(glance, size.width, size.height, routine=routine)
                if (size, lines) != drawn:
                    live.update(Group(*lines), refresh=True)
                    drawn = size, lines
                for _ in range(round(REFRESH_SECONDS / _KEY_POLL_SECONDS)):
                    keys = read_keys()
                    if keys or console.size != size or watcher.sleep(_KEY_POLL_SECONDS):
                        break
                if b"q" in keys:
                    return
                routine ^= keys.count(b"a") % 2 == 1
                glance = take_glance(project, routine=routine)


@contextmanager
def _listen() -> Iterator[Callable[[], bytes]]:
    """Give a function that returns the keys pressed since its last call. They are not echoed."""
    if sys.platform == "win32" or not os.isatty(0):
        yield bytes
        return
    import termios
    import tty

    def read_keys() -> bytes:
        # A readable terminal that gives nothing has hung up.
        return (os.read(0, 64).lower() or b"q") if select.select([0], [], [], 0)[0] else b""

    before = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        yield read_keys
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, before)
