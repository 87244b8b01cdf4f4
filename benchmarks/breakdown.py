"""Where the time of one `send` goes, from processes that each do one step more."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterator

from benchmarks.bench import Bench, Result

_MODULES = (
    "ensemble.cli.main, ensemble.cli.binder, ensemble.cli.commands.sending, ensemble.ledger, "
    "ensemble.ledger.sending, ensemble.store.fold, ensemble.store.views.writing, fcntl"
)
_STEPS = {
    "starting Python": "import os",
    "loading SQLite": "import os, _sqlite3",
    "loading ensemble": f"import os, gc; gc.disable(); import {_MODULES}",
}


def run(bench: Bench) -> Iterator[Result]:
    project = bench.make_project()
    commands = {
        name: [sys.executable, "-c", f"{code}; os._exit(0)"] for name, code in _STEPS.items()
    }
    commands["deciding, fsync, index and views"] = [bench.ensemble, "send", "codex", "hello"]
    rounds = [
        [bench.time(project, one) for one in commands.values()] for _ in range(3 * bench.rounds)
    ]
    for at, name in enumerate(commands):
        steps = (seconds[at] - (seconds[at - 1] if at else 0) for seconds in rounds)
        yield Result(f"send: {name}", 1000 * statistics.median(steps), "ms")
