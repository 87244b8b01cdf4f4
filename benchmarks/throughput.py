"""Calls a second with no pause, beside an earlier release that git's history gives."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from uuid import uuid4

from benchmarks.bench import Bench, Result
from benchmarks.load import Crew
from benchmarks.load_audit import read_records
from benchmarks.postgres import connect_replicas, race
from tests.postgres.server import Server

BASELINE = "2cacd62"
_PAIRS, _SECONDS, _SENDS_EACH = 3, 6, 15


def _unpack_baseline(bench: Bench) -> Bench:
    source = bench.folder / BASELINE
    source.mkdir()
    archive = ["git", "archive", "--output", f"{source}.tar", BASELINE, "ensemble"]
    bench.run(Path(__file__).parents[1], archive)
    bench.run(source, ["tar", "-xf", f"{source}.tar"])
    bench.run(source, [sys.executable, "-m", "compileall", "-q", "."])
    earlier = Bench(source, bench.rounds, None, bench.large_events)
    earlier.environ["PYTHONPATH"] = str(source)
    return earlier


def _rate_locally(bench: Bench) -> float:
    project = bench.make_project(events=0)
    crew = Crew(bench, project)
    try:
        crew.wait_until_ready()
        (project / "go").touch()
        end = time.time() + _SECONDS
        time.sleep(_SECONDS)
    finally:
        crew.stop()
    if crew.crashes:
        raise RuntimeError("A worker crashed.")
    records = (one for log in crew.logs.iterdir() for one in read_records(log))
    return sum(one.at <= end for one in records if one.seconds) / _SECONDS


def _compare(name: str, rate: Callable[[Bench], float], *sides: Bench) -> Result:
    pairs = []
    for number in range(_PAIRS):
        rates = {side: rate(side) for side in (sides[::-1] if number % 2 else sides)}
        pairs.append([rates[side] for side in sides])
    detail = "{:.0f}/s against {:.0f}/s".format(*map(statistics.median, zip(*pairs, strict=True)))
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    return Result(f"flat out, {name} / {BASELINE}", ratio, "×", 1.0, detail, is_floor=True)


def run(bench: Bench) -> Iterator[Result]:
    earlier = _unpack_baseline(bench)
    yield _compare("local", _rate_locally, bench, earlier)
    with Server() as server:

        def rate_shared(side: Bench) -> float:
            replicas = connect_replicas(side, server, uuid4().hex)
            waits, seconds = race(side, replicas, _SENDS_EACH)
            return len(waits) / seconds

        yield _compare("PostgreSQL", rate_shared, bench, earlier)
