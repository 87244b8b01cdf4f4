"""Acting on a request as the person saw it. On a page, minutes can pass before they confirm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.mail.messages import describe_state
from ensemble.core.mail.tasks import TASK, find_task
from ensemble.core.message_ids import require_message
from ensemble.core.names import Name
from ensemble.core.reports import Message
from ensemble.store.project import Project

T = TypeVar("T")

_ENDINGS = ("done", "failed", "cancelled", "left")


@dataclass(frozen=True)
class Sight:
    """Who had a message, and its state. Being read or acked meanwhile changes no decision."""

    message_id: str
    to: str
    state: str

    def require(self, message: Message) -> None:
        to, state = message["to"] or "", describe_state(message)
        kind = TASK if find_task(message) else message["type"]
        if state != self.state and state in _ENDINGS:
            news = "has failed" if state == "failed" else f"is already {state}"
        elif Name(to) != self.to:
            news = f"has gone to {to}"
        elif state != self.state and self.state in _ENDINGS:
            news = "is open again"
        else:
            return
        raise EnsembleError(
            "changed_meanwhile",
            f"Nothing was done: this {kind} {news}.",
            hint="Look at it as it is now, and confirm again if you still want that.",
            value={"to": to, "state": state},
        )


def write_as_seen(project: Project, sight: Sight, rule: Callable[[Draft], T]) -> T:
    """Commit what `rule` decides, unless the message has moved or ended since it was seen."""

    def decide(draft: Draft) -> T:
        sight.require(require_message(draft.state, sight.message_id))
        return rule(draft)

    return project.store.write(decide)


def require_as_seen(project: Project, sight: Sight, sender: str, key: str | None = None) -> None:
    """Refuse likewise, ahead of a deed that makes its own write. A repeat under `key` passes."""

    def check(draft: Draft) -> None:
        if not (key and draft.state.find_keyed_send(sender, key)):
            sight.require(require_message(draft.state, sight.message_id))

    project.store.preview(check)
