"""`check` among many live claims."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.bench import Bench, Result
from benchmarks.startup import time_command

_SHAPES = (
    "src/part-{}/main.py",
    "lib/part-{}",
    "docs/part-{}/*.md",
    "**/*.kind{}",
    "src/file{}.py",
)


def run(bench: Bench) -> Iterator[Result]:
    timers = []
    for count in (5000, 5):
        project = bench.make_project()
        paths = [_SHAPES[number % len(_SHAPES)].format(number) for number in range(count)]
        bench.run(project, [bench.ensemble, "claim", *paths, "--agent", "codex"])
        timers.append(
            time_command(bench, project, [bench.ensemble], "check src/free.py --agent pi")
        )
    yield bench.compare("check, 5,000 claims / 5", *timers, 1.25)
