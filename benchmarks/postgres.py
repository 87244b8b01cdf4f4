"""Many clients writing to one shared ledger at once, through a server on this machine."""

from __future__ import annotations

import json
import multiprocessing
import statistics
import time
from collections.abc import Iterator
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path

from benchmarks.bench import Bench, Result
from tests.postgres.server import Server

_CLIENTS, _REPLICAS = 32, 4
_GIVE_UP_SECONDS = 600


def _write(replica: Path, client: int, count: int, start: Barrier, results: Queue) -> None:
    from ensemble import Ledger

    ledger, waits = Ledger(replica, environ={}), []
    try:
        ledger.status()
        start.wait(_GIVE_UP_SECONDS)
        for number in range(count):
            began = time.perf_counter()
            ledger.send("codex", f"{client}:{number}", agent=f"client-{client}")
            waits.append(time.perf_counter() - began)
    finally:
        results.put(waits)


def _race(replicas: list[Path], count: int) -> tuple[list[float], float]:
    """Give the seconds that each confirmed write took, and that all of them took."""
    start, results = multiprocessing.Barrier(_CLIENTS + 1), multiprocessing.Queue()
    clients = [
        multiprocessing.Process(
            target=_write, args=(replicas[client % _REPLICAS], client, count, start, results)
        )
        for client in range(_CLIENTS)
    ]
    for process in clients:
        process.start()
    start.wait(_GIVE_UP_SECONDS)
    began = time.perf_counter()
    waits = [wait for _ in clients for wait in results.get(timeout=_GIVE_UP_SECONDS)]
    seconds = time.perf_counter() - began
    for process in clients:
        process.join()
    return waits, seconds


def run(bench: Bench) -> Iterator[Result]:
    with Server() as server:
        replicas = [bench.make_project(0) for _ in range(_REPLICAS)]
        for replica in replicas:
            bench.run(replica, [bench.ensemble, "connect", server.url(), "--name", "bench"])
        waits, seconds = _race(replicas, bench.rounds)
        for replica in replicas:
            bench.run(replica, [bench.ensemble, "status"])
        journals = [(one / ".pi-ensemble" / "audit.jsonl").read_bytes() for one in replicas]
        local, note = bench.make_project(0), [bench.ensemble, "note", "Started"]
        whole = bench.compare(
            "note, whole process: shared / local",
            lambda _: bench.time(replicas[0], note),
            lambda _: bench.time(local, note),
            None,
        )
    sent = {f"{client}:{number}" for client in range(_CLIENTS) for number in range(bench.rounds)}
    bodies = [event["body"] for event in map(json.loads, journals[0].splitlines()[1:])]
    wrong = len(sent ^ set(bodies)) + len(bodies) - len(set(bodies))
    percentiles = statistics.quantiles(waits, n=100)
    name = f"{_CLIENTS} clients on {_REPLICAS} replicas"
    yield Result(f"{name}: writes", len(waits) / seconds, "/s", detail=f"{len(waits)} sends")
    yield Result(f"{name}: p50 wait", 1000 * percentiles[49], "ms")
    yield Result(f"{name}: p99 wait", 1000 * percentiles[98], "ms")
    yield Result(f"{name}: lost or doubled", wrong, "", 0)
    yield Result(f"{name}: replicas that differ", len(set(journals)) - 1, "", 0)
    yield whole
