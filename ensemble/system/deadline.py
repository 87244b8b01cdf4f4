"""A time limit on the main thread's work."""

from __future__ import annotations

import os
import sys
import threading
from _thread import interrupt_main

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# On Windows, how long the main thread has to notice that its time is up.
STUCK_SECONDS = 0.25

# `signal` would import `enum`, which takes 3 ms; the module beneath it is loaded already.
_signal = __import__("_signal")
_lifts: list[Callable[[], None]] = []


class OutOfTime(BaseException):
    """Not an `Exception`, so that no handler on the way up takes it for its own."""


def set_time_limit(seconds: float, on_stuck: Callable[[OutOfTime], None] | None = None) -> None:
    """Raise `OutOfTime` in the main thread, which must be the caller, after `seconds`.

    0 lifts the limit. Windows cannot interrupt a blocked call: if the main thread is in one,
    `on_stuck` is called in another thread, and the process then exits with 0.
    """
    try:
        while _lifts:
            _lifts[-1]()
            _lifts.pop()
    except OutOfTime:
        # The time ran out just as the work was done.
        set_time_limit(0)
    if not seconds:
        return
    error = OutOfTime(f"no answer after {seconds:g} seconds")
    if sys.platform == "win32":
        _set_by_thread(seconds, error, on_stuck)
        return

    def give_up(*_: object) -> None:
        raise error

    _signal.signal(_signal.SIGALRM, give_up)
    _lifts.append(lambda: _signal.setitimer(_signal.ITIMER_REAL, 0))
    _signal.setitimer(_signal.ITIMER_REAL, seconds)


def _set_by_thread(
    seconds: float, error: OutOfTime, on_stuck: Callable[[OutOfTime], None] | None
) -> None:
    # Whichever thread takes `turn` first decides how the work ends.
    lifted, turn = threading.Lock(), threading.Lock()
    lifted.acquire()
    is_lifted = False

    def give_up(*_: object) -> None:
        if not is_lifted:
            raise error

    def lift() -> None:
        nonlocal is_lifted
        is_lifted = True
        turn.acquire()
        lifted.release()

    def watch() -> None:
        if lifted.acquire(timeout=seconds):
            return
        # No one sends this signal on Windows, where a process is ended without one.
        interrupt_main(_signal.SIGTERM)
        if not lifted.acquire(timeout=STUCK_SECONDS) and turn.acquire(blocking=False):
            try:
                if on_stuck:
                    on_stuck(error)
            finally:
                os._exit(0)

    _signal.signal(_signal.SIGTERM, give_up)
    _lifts.append(lift)
    threading.Thread(target=watch, daemon=True).start()
