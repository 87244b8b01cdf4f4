"""`ensemble hook`."""

from __future__ import annotations

import gc
import os
import sys

from ensemble.cli.call import Call, remark, write_stream
from ensemble.cli.spec import argument, command, internal, option
from ensemble.helper.starting import start_helper
from ensemble.runtimes import RUNTIMES
from ensemble.runtimes.serve import HookCall, serve_commit


@command(
    argument("runtime", "RUNTIME", f"One of: {', '.join(RUNTIMES)}, git."),
    option("event", "--event", "NAME", "The event's name, where stdin does not give it."),
    internal("socket", "--socket", "Where the hook's client looks for the session's helper."),
    internal("stay", "--stay", "Be the helper of the session with this id."),
    internal("shown", "--shown", "The mail that a helper showed just before it was cut off."),
)
def hook_command(
    call: Call,
    runtime: str | None,
    event: str | None,
    socket: str | None,
    stay: str | None,
    shown: str | None,
) -> int:
    """Answer a runtime's event, read from stdin. `install` sets this up."""
    name = (runtime or "").lower()
    if name == "git":
        return serve_commit(call.root, os.environ, remark)
    if name not in RUNTIMES:
        remark(f"ensemble hook takes one of: {', '.join(RUNTIMES)}, git. Run: ensemble install")
        return 0
    if stay:
        from ensemble.helper.staying import stay_with_session

        stay_with_session(call.root or ".", name, stay, socket)
        return 0
    # The process ends in milliseconds, and collecting what the imports make would add one more.
    gc.disable()
    if shown:
        from ensemble.helper.finishing import FinishingCall

        return FinishingCall(name, os.environ, shown).run()

    return HookCall(
        name,
        call.root,
        os.environ,
        _write,
        event,
        lambda project, session, traits, kind: start_helper(project, session, traits, kind, socket),
    ).run()


def _write(out: str, err: str) -> None:
    for stream, text in ((sys.stdout, out), (sys.stderr, err)):
        if text:
            write_stream(stream, text)
