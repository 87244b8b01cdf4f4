"""Writing mail as the caller, who may be the person or a session with several names."""

from __future__ import annotations

import os

from ensemble.core.mail import sending
from ensemble.core.mail.recipients import is_group
from ensemble.core.names import ANYONE, EVERYONE
from ensemble.runtimes import RUNTIME_NAMES
from ensemble.sessions import locate_sessions
from ensemble.sessions.identity import identify_caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from ensemble.core.draft import Draft
    from ensemble.core.event_types import HoldEvent, SendEvent
    from ensemble.store.project import Project

    T = TypeVar("T")
    M = TypeVar("M", bound=SendEvent | HoldEvent)


def write_as(project: Project, agent: str | None, rule: Callable[[Draft, str], T]) -> T:
    """Commit what `rule` decides for the caller, whose name it gets."""
    actor = identify_caller(project, agent)

    def decide(draft: Draft) -> T:
        if actor.is_person:
            draft.note_person(actor.name, RUNTIME_NAMES)
        if actor.session:
            draft.aliases = (actor.name, *actor.session.covers)
        return rule(draft, actor.name)

    return project.store.write(decide)


def is_persons_name(project: Project, name: str) -> bool:
    return project.store.read(lambda state: state.is_person(name))


def place_refs(project: Project, refs: Sequence[str]) -> list[str]:
    if not refs:
        return []
    from ensemble.ledger import refs as placing

    return placing.place_refs(project.store, [refs] if isinstance(refs, str) else refs)


def send(
    project: Project,
    agent: str | None,
    to: str,
    body: str,
    *,
    kind: str | None,
    reply_to: str | None,
    refs: Sequence[str],
    key: str | None,
    give: Sequence[str],
    new: bool,
    after: Sequence[str],
) -> SendEvent | HoldEvent:
    areas, placed = project.resolve_areas(give), place_refs(project, refs)

    def send_one(draft: Draft, name: str) -> SendEvent | HoldEvent:
        return sending.send(
            draft,
            name,
            to,
            body,
            kind=kind,
            reply_to=reply_to,
            refs=placed,
            key=key,
            give=areas,
            new=new,
            after=[after] if isinstance(after, str) else after,
        )

    if to not in (ANYONE, EVERYONE):
        return remark_on_recipient(project, write_as(project, agent, send_one))
    from ensemble.ledger import audience

    present = audience.find_audience(project)

    def send_to_group(draft: Draft, name: str) -> SendEvent | HoldEvent:
        if is_group(draft, to, EVERYONE):
            has_terms = bool(reply_to or give or after)
            return audience.send_to_everyone(
                draft,
                present,
                name,
                body,
                kind=kind or "handoff",
                refs=placed,
                key=key,
                has_terms=has_terms,
            )
        event = send_one(draft, name)
        audience.invite_idle(draft, present, event)
        return event

    return write_as(project, agent, send_to_group)


def reply(
    project: Project,
    agent: str | None,
    message_id: str,
    body: str,
    refs: Sequence[str],
    key: str | None,
) -> SendEvent:
    placed = place_refs(project, refs)
    event = write_as(
        project,
        agent,
        lambda draft, name: sending.reply(draft, name, message_id, body, refs=placed, key=key),
    )
    return remark_on_recipient(project, event)


def remark_on_recipient(project: Project, event: M) -> M:
    """Tell the sender where nobody will read this mail for now."""
    if event["action"] == "send" and os.path.isdir(locate_sessions(project.folder)):
        from ensemble.ledger.reachability import explain_silence

        if remark := explain_silence(project, event):
            project.store.remark(remark)
    return event


def reassign(
    project: Project, agent: str | None, message_id: str, to: str, body: str, new: bool
) -> SendEvent | HoldEvent:
    from ensemble.core.mail import reassigning
    from ensemble.ledger import audience
    from ensemble.tasks.moving import trace_work

    present, trail = audience.find_audience(project), trace_work(project, message_id, to)

    def decide(draft: Draft, name: str) -> SendEvent | HoldEvent:
        event = reassigning.reassign(draft, name, message_id, to, body, new=new, trail=trail)
        audience.invite_idle(draft, present, event)
        return event

    return remark_on_recipient(project, write_as(project, agent, decide))
