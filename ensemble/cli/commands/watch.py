"""`ensemble watch`."""

from __future__ import annotations

import os
import select
import sys

from ensemble.cli.call import Call
from ensemble.cli.spec import JSON, command, flag
from ensemble.core.text import make_line
from ensemble.dashboard.tail import follow_events, tell_event


@command(flag("routine", "--all", "Also show read receipts and ordinary edits."), JSON)
def watch_command(call: Call, routine: bool) -> None:
    """See what needs you, live. Piped or with --json, print one line per event as it happens."""
    if call.on_terminal and os.environ.get("TERM") not in ("dumb", "unknown"):
        from ensemble.cli.live import show_live

        show_live(call.project, routine=routine)
        return
    for events in follow_events(call.project, routine=routine):
        for event in events:
            if call.json:
                call.print_json(event, indent=False)
            else:
                start = f"{event.get('ts') or '?'} {event.get('action') or '?'}"
                call.print_text(make_line(f"{start} — {tell_event(call.project, event)}") + "\n")
        if _has_reader_left():
            return


def _has_reader_left() -> bool:
    """Without this, `ensemble watch | head -1` would hang until the next event."""
    if sys.platform == "win32" or sys.stdout is None:
        return sys.stdout is None
    poller = select.poll()
    poller.register(sys.stdout, select.POLLERR | select.POLLHUP)
    return any(mask & (select.POLLERR | select.POLLHUP) for _, mask in poller.poll(0))
