"""Whether each open request is moving.

A request that waits for another is fine as long as that one moves, or is a need itself: one
cause makes one need.
"""

from __future__ import annotations

from ensemble.core.frozen import Frozen
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# What is known of a worker. The first three are a session's own states.
WORKING = "working"
IDLE = "idle"
GONE = "gone"
# It has no session here, so only its commands show that it is alive.
UNHOOKED = "unhooked"
# Its session is on another machine, which alone can judge it.
ELSEWHERE = "elsewhere"
# It is a need already: the person, a session that is held up, or an agent that never came.
SHOWN = "shown"
# A relay runs it, and ends the handoff itself however the run ends.
RELAYED = "relayed"

# Why a request does not move, besides GONE.
OVERDUE = "overdue"
STOPPED = "stopped"
SILENT = "silent"
CIRCLE = "circle"
UNTAKEN = "untaken"


class Worker(Frozen):
    name: str
    state: str
    # Its last sign of life.
    active_at: str = ""
    # When mail that should get it going reached it, if it has not reacted yet.
    roused_at: str = ""
    # The former names under which it may have asked for something.
    aliases: tuple[str, ...] = ()
    # The idle agents who hold a claim that it is waiting for.
    awaits: tuple[str, ...] = ()
    last_words: str = ""
    is_interrupted: bool = False
    # A gone worker may yet come back for its unread mail. This one's was archived.
    is_retired: bool = False


class OpenRequest(Frozen):
    """A handoff, question or blocker that has not ended. Names are in lower case."""

    seq: int
    message_id: str
    kind: str
    sender: str
    recipient: str
    # When it reached its present recipient.
    delivered_at: str
    read_at: str = ""
    acked_at: str = ""
    acked_by: str = ""
    # The requests for which it is held back.
    after: tuple[str, ...] = ()
    is_offered: bool = False

    @property
    def taken_at(self) -> str:
        return self.acked_at or self.read_at


class Deadlines(Frozen):
    """What happened at or before one of these times is too long ago."""

    ack: str
    silence: str


class Stall(Frozen):
    request: OpenRequest
    worker: Worker
    cause: str
    # The agents who wait for each other, in that order.
    circle: tuple[str, ...] = ()


def find_stalls(
    assignments: Sequence[tuple[OpenRequest, Worker]], deadlines: Deadlines
) -> list[Stall]:
    """List the requests that need the person, the newest first."""
    waits = _Waits(assignments, deadlines)
    stalls: list[Stall] = []
    waiting: list[Stall] = []
    for stall in waits.suspects.values():
        (waiting if waits.is_waiting(stall) else stalls).append(stall)
    return sorted([*stalls, *waits.find_circles(waiting)], key=lambda stall: -stall.request.seq)


def _find_cause(request: OpenRequest, worker: Worker, deadlines: Deadlines) -> str | None:
    """Say why the request would not be moving, if its worker waited for nothing."""
    if request.after or worker.state in (SHOWN, RELAYED):
        return None
    is_silent = worker.active_at <= deadlines.silence
    is_late = request.delivered_at <= deadlines.ack
    if request.is_offered:
        return UNTAKEN if is_late else None
    if worker.state == WORKING and not is_silent:
        return None
    if not (request.taken_at or worker.is_retired):
        return OVERDUE if is_late else None
    if worker.state == GONE:
        return GONE
    if worker.state == ELSEWHERE or worker.roused_at > deadlines.ack:
        return None
    if worker.state == IDLE:
        return STOPPED
    if worker.state == UNHOOKED and request.kind == "handoff" and not request.acked_at and is_late:
        return OVERDUE
    return SILENT if is_silent else None


class _Waits:
    """Which request waits for which."""

    def __init__(
        self, assignments: Sequence[tuple[OpenRequest, Worker]], deadlines: Deadlines
    ) -> None:
        self.suspects: dict[str, Stall] = {}
        self._requests = {request.message_id: request for request, _ in assignments}
        self._asked: dict[str, list[OpenRequest]] = {}
        for request, worker in assignments:
            self._asked.setdefault(request.sender, []).append(request)
            if cause := _find_cause(request, worker, deadlines):
                self.suspects[request.message_id] = Stall(request, worker, cause)

    def is_waiting(self, stall: Stall) -> bool:
        if stall.cause == GONE or not stall.request.taken_at:
            return False
        return bool(stall.worker.awaits) or any(self._list_awaited(stall.request))

    def _list_awaited(self, request: OpenRequest) -> Iterator[OpenRequest]:
        yield from (self._requests[one] for one in request.after if one in self._requests)
        stall = self.suspects.get(request.message_id)
        # An answer is of no use to a worker that is gone, and explains no unread mail.
        if not stall or stall.cause == GONE or not request.taken_at:
            return
        for name in (Name(stall.worker.name), *stall.worker.aliases):
            for asked in self._asked.get(name, ()):
                # Work that it gave out earlier has nothing to do with this request.
                is_related = asked.seq > request.seq
                is_halting = request.kind == "handoff" and asked.kind != "handoff"
                if is_related or is_halting:
                    yield asked
        for holder in stall.worker.awaits:
            yield from self._asked.get(holder, ())

    def find_circles(self, waiting: Sequence[Stall]) -> Iterator[Stall]:
        """Give one stall for each ring of requests that wait only for each other."""
        trapped: set[str] = set()
        for stall in waiting:
            if stall.request.message_id in trapped:
                continue
            reached = self._explore(stall.request)
            if reached and not reached & trapped:
                yield self._describe_ring(stall.request)
            trapped |= reached

    def _explore(self, start: OpenRequest) -> set[str]:
        """Give all that `start` waits for, or nothing if any of that waits for nothing more."""
        queue, reached = [start], {start.message_id}
        for request in queue:
            if not any(self._list_awaited(request)):
                return set()
            for awaited in self._list_awaited(request):
                if awaited.message_id not in reached:
                    reached.add(awaited.message_id)
                    queue.append(awaited)
        return reached

    def _describe_ring(self, request: OpenRequest) -> Stall:
        path: list[str] = []
        while request.message_id not in path:
            path.append(request.message_id)
            request = next(self._list_awaited(request))
        ids = path[path.index(request.message_id) :]
        ring = [self.suspects[one] for one in ids if one in self.suspects]
        newest = max(ring, key=lambda stall: stall.request.seq)
        at = ring.index(newest)
        names = [
            name
            for stall in ring[at:] + ring[:at]
            for name in (stall.worker.name, *stall.worker.awaits)
        ]
        circle = tuple({Name(name): name for name in names}.values())
        return Stall(newest.request, newest.worker, CIRCLE, circle) if circle[1:] else newest
