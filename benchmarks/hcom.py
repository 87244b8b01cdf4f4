"""Mail beside hcom, a native program for messages between agents. Run it by name.

hcom looks for its own updates over the network, so it is no part of the default run.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Result
from benchmarks.startup import time_command


def run(bench: Bench) -> Iterator[Result]:
    hcom = shutil.which("hcom", path=str(Path(bench.ensemble).parent))
    if hcom is None:
        print("hcom is not compared; add it with: .venv-bench/bin/pip install hcom")
        return
    project = bench.make_project()
    for name in ("pi", "codex"):
        bench.run(project, [hcom, "start", "--as", name])
    send = [hcom, "send", "@codex", "--name", "pi", "--", "Review src/module-a"]

    def time_reading(_: int) -> float:
        bench.run(project, send)
        return bench.time(project, [hcom, "listen", "0", "--name", "codex"])

    rivals = {
        "status": ("list", lambda _: bench.time(project, [hcom, "list", "--name", "pi"])),
        "inbox": ("listen", time_reading),
        "send": ("send", lambda _: bench.time(project, send)),
    }
    for name, (its_name, timed) in rivals.items():
        ours = time_command(bench, project, [bench.ensemble], name)
        yield bench.compare(f"{name} / hcom {its_name}", ours, timed, None)
