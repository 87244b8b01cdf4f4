"""Counting work instead of timing it."""

import sys
from unittest.mock import patch

from ensemble.store.index import connections

# Each doubling of the input adds twice the work of the one before, or four times if quadratic.
GROWTH_MAX = 2.15
_STEPS_PER_TICK = 10


class Runaway(BaseException):
    """More work than the budget allows: this stands for a hang."""


def count_work(run, budget=float("inf")):
    """Give the Python lines and the index's SQLite steps (in tens) that `run` takes."""
    work, connect, lend = 0, connections.connect, connections.Pool.lend

    def tick():
        nonlocal work
        work += 1

    def trace(frame, event, value):
        nonlocal work
        work += 1
        if work > budget:
            raise Runaway(f"{frame.f_code.co_filename}:{frame.f_lineno}")
        return trace

    def connect_counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(tick, _STEPS_PER_TICK)
        return connection

    def lend_counting(*arguments):
        loan = lend(*arguments)
        loan.connection.set_progress_handler(tick, _STEPS_PER_TICK)
        return loan

    earlier = sys.gettrace()
    with (
        patch.object(connections, "connect", connect_counting),
        patch.object(connections.Pool, "lend", lend_counting),
    ):
        sys.settrace(trace)
        try:
            run()
        finally:
            sys.settrace(earlier)
    return work


def assert_linear(prepare, size):
    """`prepare(size)` gives what to run. The first run is left out: it pays for imports."""
    prepare(size)()
    small = count_work(prepare(size))
    medium, large = (count_work(prepare(size * n), budget=20 * small) for n in (2, 4))
    noise = small / 50
    assert large - medium <= GROWTH_MAX * abs(medium - small) + noise, (
        f"the work grew from {small} to {medium} to {large}"
    )
