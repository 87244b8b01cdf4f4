"""Run the benchmarks, print a line for each figure, and exit 1 if one is past its bound."""

from __future__ import annotations

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Bench

# Each is a module here with `run(bench) -> Iterable[Result]`.
SUITES = [
    "startup",
    "breakdown",
    "growth",
    "claims",
    "waiting",
    "hcom",
    "hook",
    "work",
    "lines",
    "mirror",
    "mcp",
    "views",
    "postgres",
    "throughput",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"default: {' '.join(SUITES)}")
    parser.add_argument("--rounds", type=int, default=41, help="pairs timed for each figure")
    parser.add_argument("--events", type=int, default=200_000, help="size of the large ledger")
    parser.add_argument("--original", type=Path, help="a checkout of the Node tool to compare with")
    parser.add_argument("--history", type=Path, nargs="+", default=[], help="clones for `replay`")
    options = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    missed = 0
    with TemporaryDirectory(prefix="ensemble-bench-") as folder:
        original = options.original and options.original.resolve()
        bench = Bench(Path(folder).resolve(), options.rounds, original, options.events)
        bench.histories = [one.resolve() for one in options.history]
        for suite in options.suites:
            for result in import_module(f"benchmarks.{suite}").run(bench):
                missed += result.is_missed
                verdict = "MISSED" if result.is_missed else "within"
                bound = "" if result.bound is None else f"{verdict} {result.bound:g}"
                figure = f"{result.value:9.2f} {result.unit}"
                print(f"{result.name:<52}{figure:<16}{bound:<13}{result.detail}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
