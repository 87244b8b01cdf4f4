"""What is said with a reassignment, kept with the handoff until it has a worker to hear it."""

from __future__ import annotations

from ensemble.core.names import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import Aside, HoldEvent, SendEvent


def list_asides(handoff: SendEvent | HoldEvent) -> list[Aside]:
    found = handoff.get("asides")
    return [
        one
        for one in (found if isinstance(found, list) else ())
        if isinstance(one, dict) and isinstance(one.get("body"), str)
        if isinstance(one.get("from"), str) and is_name(one["from"])
    ]


def pass_asides(draft: Draft, handoff: SendEvent, worker: str) -> None:
    """The handoff is now `worker`'s: it was taken, or what it was held for is done."""
    for aside in list_asides(handoff):
        draft.add_notice(
            aside["from"],
            worker,
            aside["body"],
            about=handoff["messageId"],
            via="reassign",
            person=aside.get("person") is True or None,
        )
