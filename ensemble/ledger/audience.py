"""Sending to more than one name: which agents are idle, and which are live."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.event_types import HoldEvent, SendEvent
from ensemble.core.formats.times import format_time
from ensemble.core.limits import KEY_CHARS_MAX
from ensemble.core.mail import sending
from ensemble.core.mail.offers import invite_to
from ensemble.core.mail.recipients import require_type
from ensemble.core.names import EVERYONE, Name
from ensemble.core.text import check_text
from ensemble.runtimes import RUNTIME_NAMES
from ensemble.sessions.files import SILENCE_SECONDS_MAX, list_sessions
from ensemble.sessions.session import IDLE
from ensemble.sessions.stand_ins import share_live_names
from ensemble.store.project import Project
from ensemble.system.users import read_login


@dataclass(frozen=True)
class Audience:
    """What the sessions say, in lower case. It is read before the ledger is locked."""

    live: frozenset[str]
    # All but the idle ones here. Another machine's hooks invite its own sessions.
    busy: frozenset[str]
    # The names of sessions that have ended, and those whose mail a live one takes.
    silent: frozenset[str]


def find_audience(project: Project) -> Audience:
    sessions = [
        one for one in list_sessions(project.folder, project.store.clock()) if not one.member
    ]
    # From a sandbox no process can be seen, and a session that is merely idle looks gone.
    present = [one for one in sessions if one.is_live or one.is_unseen]
    live = {one.agent for one in present} | share_live_names(project)
    idle = {one.agent for one in present if one.state == IDLE and not one.is_headless}
    known = {name for one in sessions for name in (one.agent, *one.covers)}
    # The person's login is no agent, though it may have done nothing yet but `init`.
    known |= {Name(read_login(project.environ))} - {*RUNTIME_NAMES}
    return Audience(frozenset(live), frozenset(live - idle), frozenset(known - live))


def invite_idle(draft: Draft, audience: Audience, offer: SendEvent | HoldEvent) -> None:
    """Invite the agents that are idle now. The others are invited when they next are."""
    if offer["action"] != "send" or not offer.get("offered") or offer not in draft.events:
        return
    excluded = {Name(offer.get("formerly") or "")}
    idle = [
        name
        for name in _list_live(draft, audience, offer["from"])
        if Name(name) not in excluded | audience.busy
        and not draft.state.list_open(recipient=name, kind="handoff", status="acked", limit=1)
    ]
    for name in idle:
        invite_to(draft, offer, name)
    if not idle:
        draft.remarks.append("No agent here is idle now. The offer goes to the next that is.")


def send_to_everyone(
    draft: Draft,
    audience: Audience,
    sender: str,
    body: str,
    *,
    kind: str,
    refs: Sequence[str],
    key: str | None,
    has_terms: bool,
) -> SendEvent | HoldEvent:
    """Send each live agent a note of its own, and give the first."""
    require_type(sending.check_type(kind), EVERYONE, "note")
    if has_terms:
        raise EnsembleError(
            "bad_recipient",
            f"A note to {EVERYONE} takes no --reply-to, --give or --after.",
            hint="Leave them out, or send to one agent.",
        )
    key = None if key is None else check_text(key, "key", KEY_CHARS_MAX)
    if key and (earlier := sending.find_repeat(draft, sender, key, (EVERYONE, "note", body))):
        return earlier
    names = _list_live(draft, audience, sender)
    if not names:
        raise EnsembleError(
            "nobody_live",
            "No other agent is live, so nothing was sent.",
            hint="Leave it for those who come later: ensemble note '...'",
        )
    copies = [
        sending.send(
            draft,
            sender,
            name,
            body,
            kind="note",
            refs=refs,
            key=key if name == names[0] else None,
            new=True,
            marks={"everyone": names},
        )
        for name in names
    ]
    return copies[0]


def _list_live(draft: Draft, audience: Audience, sender: str) -> list[str]:
    """An agent without hooks has no session, and counts as live for a while after each command."""
    since = format_time(draft.now - SILENCE_SECONDS_MAX)
    recent = {
        agent.name
        for agent in draft.state.list_agents()
        if not agent.retired and (draft.state.find_last_seen(agent.name) or "") > since
    }
    return [
        draft.spell(name)
        for name in sorted(audience.live | (recent - audience.silent))
        if not (draft.is_same_party(name, sender) or draft.is_person(name))
    ]
