"""A typed task: a handoff from the person that reached its worker as a prompt, and not as mail.

It has a message's id and record, so whatever takes a handoff takes a task. Its events have an
action of their own, which puts nothing into an inbox and which a v1 program skips.
"""

from __future__ import annotations

from ensemble.core.names import HUMAN, Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.event_types import TaskEvent
    from ensemble.core.reports import Message, Step, Typed
    from ensemble.core.state import State

# The `type` of its row in the index, which keeps it out of every listing of mail.
TASK = "task"

WORKING = "working"
# Its last turn ended with a request of its worker's still open.
WAITING = "waiting"
ASKED = "asked"
BLOCKED = "blocked"
INTERRUPTED = "interrupted"
DONE = "done"
# It was unfinished when the person gave its worker something else to do.
LEFT = "left"
STATES = (WORKING, WAITING, ASKED, BLOCKED, INTERRUPTED, DONE, LEFT)
OVER = (DONE, LEFT)
# It was reassigned, and has been an ordinary handoff since.
MOVED = "moved"

_HANDOFFS_CONSIDERED_MAX = 50
_POINT_CHARS = 120
NO_WORDS = "(a typed task, whose words are not kept here)"


_DEEDS = {
    WORKING: "went on with the task",
    WAITING: "waits for an answer on the task",
    ASKED: "has a question on the task",
    BLOCKED: "could not finish the task",
    INTERRUPTED: "was interrupted on the task",
    DONE: "finished the task",
    LEFT: "was taken off the task",
}


def describe_step(event: TaskEvent) -> str:
    return "began the task" if event.get("since") else _DEEDS[event["state"]]


def find_task(message: Message | None) -> Typed | None:
    """Give the facts of a task that is still with the agent to which it was typed."""
    typed = message.get("typed") if message else None
    return typed if typed and typed["state"] != MOVED else None


def find_work(state: State, agent: str) -> Message | None:
    """Find the task or handoff that an agent took up last or, failing that, was sent last."""
    taken = find_taken_work(state, agent, among=_HANDOFFS_CONSIDERED_MAX)
    return taken or next(iter(state.list_open(recipient=agent, kind="handoff", limit=1)), None)


def find_taken_work(state: State, agent: str, *, among: int) -> Message | None:
    """Of its open task and the last `among` handoffs that it has accepted, find the latest."""
    tasks = state.list_open(recipient=agent, kind=TASK, limit=1)
    handoffs = state.list_open(recipient=agent, kind="handoff", status="acked", limit=among)
    taken = [*(one for one in handoffs if one["ackedBy"]), *tasks]
    return max(taken, key=_find_latest_start, default=None)


def _find_latest_start(message: Message) -> str:
    typed = find_task(message)
    return typed["changedAt"] if typed else message["ackedBy"][-1]["ts"]


def begin_task(stand_in: Message, event: TaskEvent) -> Message:
    since = event.get("since") or event["ts"]
    return {
        **stand_in,
        "ts": since,
        "from": HUMAN,
        "type": "handoff",
        "body": NO_WORDS,
        "person": True,
        "typed": {
            "state": WORKING,
            "since": since,
            "changedAt": event["ts"],
            "lastWord": None,
            "branch": None,
            "checkout": None,
            "replica": event.get("replica"),
        },
    }


def add_task_step(message: Message, event: TaskEvent) -> None:
    """A follow-up opens a finished task again. One that was moved or cancelled stays so."""
    typed = find_task(message)
    if typed is None or message.get("cancelled"):
        return
    ts, agent, state = event["ts"], event["agent"], event["state"]
    step: Step = {"action": TASK, "ts": ts, "from": agent, "type": state}
    message["events"].append(step)
    typed["state"], typed["changedAt"] = state, ts
    if state not in (WORKING, LEFT, INTERRUPTED):
        typed["lastWord"] = event.get("body")
    if event.get("checkout"):
        typed["branch"], typed["checkout"] = event.get("branch"), event.get("checkout")
    message["to"], message["ackedBy"] = agent, [{"ts": typed["since"], "from": agent}]
    is_over = state in OVER
    message["status"] = "done" if is_over else "acked"
    message["doneBy"], message["doneAt"] = (agent, ts) if is_over else (None, None)
    message.pop("failed", None)
    message.pop("doneBody", None)
    if is_over and (words := typed["lastWord"]):
        message["doneBody"] = words


def pick_point(typed: Typed) -> str:
    """Give the last word from where it comes to the point: a question tends to be at its end."""
    words = typed["lastWord"] or ""
    end = words.rfind("?") if typed["state"] == ASKED else -1
    if end < _POINT_CHARS:
        return words
    starts = [words.rfind(mark, 0, end) + len(mark) for mark in ("\n", ". ") if mark in words[:end]]
    return words[max(starts, default=0) :].lstrip()


def note_reply(message: Message, sender: str, is_person: bool) -> None:
    """The person may also answer a task by mail, which wakes its worker."""
    typed = find_task(message)
    if typed and typed["state"] not in OVER and (is_person or Name(sender) == HUMAN):
        typed["state"] = WORKING
