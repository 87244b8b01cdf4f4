"""One agent of the load test. It logs a line for each outcome, and may be killed at any moment."""

from __future__ import annotations

import itertools
import os
import random
import sys
import time
from collections.abc import Callable

from ensemble import EnsembleError, Ledger

CONTESTED_FILES = 48


def log(kind: str, subject: str = "-", seconds: float = 0) -> None:
    os.write(1, f"{kind} {subject} {seconds} {time.time()}\n".encode())


def attempt(kind: str, subject: str, call: Callable[[], object]) -> bool:
    start = time.perf_counter()
    try:
        call()
    except EnsembleError as error:
        if error.code not in ("claimed", "busy"):
            raise
        kind = error.code
    log(kind, subject, time.perf_counter() - start)
    return kind not in ("claimed", "busy")


def take_turn(ledger: Ledger, agent: str, peer: str, text: str) -> None:
    shown: list[str] = []

    def deliver(inbox: dict) -> None:
        for message in inbox["messages"]:
            log("shown", message["body"])
            shown.append(message["messageId"])

    attempt("send", text, lambda: ledger.send(peer, text, agent=agent, new=True))
    attempt("inbox", "-", lambda: ledger.inbox(agent=agent, deliver=deliver))
    for one in shown:
        attempt("ack", one, lambda one=one: ledger.ack(one, agent=agent))
    path = f"src/{random.randrange(CONTESTED_FILES)}.py"
    if attempt("claim", path, lambda: ledger.claim(path, agent=agent)):
        attempt("note", f"{text}-note", lambda: ledger.note(f"{text}-note", agent=agent))
        attempt("release", path, lambda: ledger.release(path, agent=agent))
    attempt("status", "-", ledger.status)


def main(number: int, workers: int, life: int) -> None:
    ledger, agent = Ledger(), f"worker-{number}"
    ledger.release_all(agent=agent)
    log("ready")
    while not os.path.exists("go") and not os.path.exists("stop"):
        time.sleep(0.1)
    for turn in itertools.count():
        if os.path.exists("stop"):
            break
        take_turn(ledger, agent, f"worker-{random.randrange(workers)}", f"{number}-{life}-{turn}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
