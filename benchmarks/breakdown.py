"""Where the time of one `send` goes, from processes that each do one step more."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterator

from benchmarks.bench import Bench, Result

_MODULES = (
    "ensemble.cli.main, ensemble.cli.commands.sending, ensemble.ledger, ensemble.core.mail, "
    "ensemble.store.fold, ensemble.store.views, fcntl"
)
_STEPS = {
    "starting Python": "import os",
    "the installer's launcher, which imports re": "import os, re",
    "loading SQLite": "import os, re, _sqlite3",
    "loading ensemble": f"import os, re, gc; gc.disable(); import {_MODULES}",
}


def run(bench: Bench) -> Iterator[Result]:
    project = bench.make_project()
    commands = {
        name: [sys.executable, "-c", f"{code}; os._exit(0)"] for name, code in _STEPS.items()
    }
    commands["deciding, fsync, index and views"] = [bench.ensemble, "send", "codex", "hello"]
    rounds = [[bench.time(project, one) for one in commands.values()] for _ in range(bench.rounds)]
    before = 0.0
    for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
        total = 1000 * statistics.median(seconds)
        yield Result(f"send: {name}", total - before, "ms")
        before = total
