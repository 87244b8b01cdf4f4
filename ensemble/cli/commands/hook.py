"""`ensemble hook`."""

from __future__ import annotations

import gc
import os
import sys

from ensemble.cli.call import Call, remark, write_stream
from ensemble.cli.spec import argument, command, option
from ensemble.runtimes import RUNTIMES


@command(
    argument("runtime", "RUNTIME", f"One of: {', '.join(RUNTIMES)}, git."),
    option("event", "--event", "NAME", "The event's name, where stdin does not give it."),
)
def hook_command(call: Call, runtime: str | None, event: str | None) -> int:
    """Answer a runtime's event, read from stdin. `install` sets this up."""
    name = (runtime or "").lower()
    if name == "git":
        from ensemble.runtimes.serve import serve_commit

        return serve_commit(call.root, os.environ, remark)
    if name not in RUNTIMES:
        remark(f"ensemble hook takes one of: {', '.join(RUNTIMES)}, git. Run: ensemble install")
        return 0
    # The process ends in milliseconds, and collecting what the imports make would add one more.
    gc.disable()
    from ensemble.runtimes.serve import HookCall

    return HookCall(name, call.root, os.environ, _write, event).run()


def _write(out: str, err: str) -> None:
    for stream, text in ((sys.stdout, out), (sys.stderr, err)):
        if text:
            write_stream(stream, text)
