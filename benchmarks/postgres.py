"""Many clients writing to one shared ledger at once, through a server on this machine."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Result
from tests.postgres.server import Server

_CLIENTS, _REPLICAS = 32, 4
_WORKER = Path(__file__).with_name("send_worker.py")


def connect_replicas(bench: Bench, server: Server, name: str) -> list[Path]:
    replicas = [bench.make_project(0) for _ in range(_REPLICAS)]
    for replica in replicas:
        bench.run(replica, [bench.ensemble, "connect", server.url(), "--name", name])
    return replicas


def race(bench: Bench, replicas: list[Path], count: int) -> tuple[list[float], float]:
    """Give the seconds that each confirmed write took, and that all of them took."""
    clients = [
        subprocess.Popen(
            [sys.executable, _WORKER, str(client), str(count)],
            cwd=replicas[client % _REPLICAS],
            env=bench.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for client in range(_CLIENTS)
    ]
    for client in clients:
        client.stdout.readline()
    began = time.perf_counter()
    for client in clients:
        client.stdin.close()
    waits = [wait for client in clients for wait in json.loads(client.stdout.readline())]
    seconds = time.perf_counter() - began
    for client in clients:
        client.wait()
    return waits, seconds


def run(bench: Bench) -> Iterator[Result]:
    with Server() as server:
        replicas = connect_replicas(bench, server, "bench")
        waits, seconds = race(bench, replicas, bench.rounds)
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
