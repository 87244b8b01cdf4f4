"""Giving a session its name."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.sessions import files
from ensemble.sessions.exchange import SESSIONS_WAIT_SECONDS
from ensemble.sessions.identity import AGENT_VARIABLE, NO_MAIL_VARIABLE
from ensemble.sessions.session import GONE, IDLE, Session
from ensemble.sessions.signals import PROMPT, START
from ensemble.sessions.stand_ins import list_held_names
from ensemble.system.processes import list_ancestors, stamp_process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.sessions.signals import HookEvent, Origin, Traits
    from ensemble.store.project import Project

# Ended sessions are remembered so that a resumed one gets its name back.
ENDED_SESSIONS_MAX = 50
_RUN_ID_CHARS = 6
_RESERVED = (HUMAN, "anyone", "everyone")


def choose_name(
    project: Project,
    wanted: Sequence[str],
    others: Sequence[Session],
    *,
    people: Sequence[str] = (),
    is_local: bool = False,
) -> Name:
    """Give the first of `wanted` that is free, or else the last one with a number after it.

    Every name that a session is not simply given is chosen here, under the sessions' lock.
    """
    taken = {*list_taken(project, others), *people}
    while True:
        numbered = (f"{wanted[-1]}-{number}" for number in range(2, len(taken) + 3))
        name = next(name for name in map(Name, (*wanted, *numbered)) if name not in taken)
        elsewhere = set() if is_local else reserve_name(project, name, others)
        if name not in elsewhere:
            return name
        taken |= elsewhere


def list_taken(project: Project, others: Sequence[Session]) -> set[str]:
    """A session that cannot be seen may only be idle, so it keeps its name while it has claims."""
    unseen = {one.agent for one in others if one.is_unseen and not one.member}
    holding = unseen and project.store.preview_claims(
        lambda draft: {one for one in unseen if draft.state.list_claims(draft.ts, agent=one)}
    )
    return {*_RESERVED, *list_held_names(others), *holding}


def list_people(project: Project) -> Sequence[str]:
    """Give the person's names, if the ledger can tell in time: a session must still start."""
    try:
        return project.open_local_store().read(lambda snapshot: snapshot.list_people())
    except EnsembleError:
        return ()


def reserve_name(project: Project, name: str, others: Sequence[Session]) -> set[str]:
    """Ask a shared ledger for `name`, and give the names that other machines hold."""
    return project.store.share_names([*list_held_names(others), name], fresh=True)


class Arrival(Frozen):
    """A session that starts, resumes or is first heard of."""

    traits: Traits
    event: HookEvent
    origin: Origin
    environ: Mapping[str, str]
    # The person's names, which it must leave alone.
    people: Sequence[str] = ()


def bind_session(project: Project, arrival: Arrival) -> Session:
    """Give a session its name, and record it."""
    folder, arrival = project.folder, replace(arrival, people=list_people(project))
    with files.lock_sessions(folder, SESSIONS_WAIT_SECONDS):
        everyone = files.list_sessions(folder)
        session, ended = _admit(project, arrival, everyone, is_local=False)
        for one in (*ended, session):
            files.save_session(folder, one)
        gone = [one for one in everyone if not one.is_live and one.session_id != session.session_id]
        for one in sorted(gone, key=lambda one: one.is_unseen)[:-ENDED_SESSIONS_MAX]:
            files.forget_session(folder, one.session_id)
    if not session.is_headless:
        project.enrol(session.agent)
    return session


def guess_session(project: Project, arrival: Arrival) -> Session:
    """Give the session that `bind_session` would most likely make, with no lock or write."""
    return _admit(project, arrival, files.list_sessions(project.folder), is_local=True)[0]


def _admit(
    project: Project, arrival: Arrival, everyone: list[Session], *, is_local: bool
) -> tuple[Session, list[Session]]:
    """Give the session, and those that end with its coming."""
    event, origin, now = arrival.event, arrival.origin, project.stamp_now()
    process = stamp_process(origin.pid) if origin.pid else ""
    before = next((one for one in everyone if one.session_id == event.session_id), None)
    others = [one for one in everyone if one is not before]
    ended: list[Session] = []
    if before and before.is_live and before.process == process:
        session = before
    else:
        session = Session(
            Name(""),
            arrival.traits.name,
            event.session_id,
            process=process,
            started_at=now,
            is_headless=origin.is_headless,
            since=now,
            folder=event.cwd,
        )
        replaced = _find_replaced(session, event, origin, others)
        is_new_lead = not before and origin.lead_id is None and event.kind in (START, PROMPT)
        if is_new_lead and origin.is_endless and not origin.is_headless:
            replaced = _find_predecessor(project, session, others)
        if replaced:
            ended.append(replace(replaced, state=GONE, since=now))
            others = [ended[0] if one is replaced else one for one in others]
        earlier = [one for one in (before, replaced) if one]
        session = _name(project, arrival, session, earlier, others, is_local=is_local)
        if before and not session.member and before.agent in list_held_names(others):
            session = replace(session, lost_name=before.agent)
        ended += [
            replace(one, is_displaced=True)
            for one in others
            if one.is_unseen and not session.member and one.agent == session.agent
        ]
    session = replace(session, seen_at=now, is_handing_over=False, transcript=origin.transcript)
    if event.kind == START and not event.from_member:
        session = replace(session, role=event.role)
    return session, ended


def _find_replaced(
    session: Session, event: HookEvent, origin: Origin, others: list[Session]
) -> Session | None:
    """Find the conversation whose place this one takes in the same process."""
    siblings = [
        one
        for one in reversed(others)
        if one.is_live and (one.runtime, one.process) == (session.runtime, session.process)
    ]
    announced = [one for one in siblings if one.is_handing_over]
    if announced or not event.is_handover:
        return next(iter(announced), None)
    if origin.is_shared:
        # Nothing says which of a server's sessions was cleared, and a guess could rob another.
        siblings = [one for one in siblings if one.state == IDLE]
        return siblings[0] if len(siblings) == 1 else None
    return next(iter(siblings), None)


def _find_predecessor(
    project: Project, session: Session, others: Sequence[Session]
) -> Session | None:
    """Find an idle conversation of the same process that loses nothing by giving up its name.

    Otherwise each new chat would get a new number, and mail would go to the first one for ever.
    """
    idle = [
        one
        for one in others
        if (one.runtime, one.process, one.state) == (session.runtime, session.process, IDLE)
        and not (one.member or one.is_headless)
    ]
    idle.sort(key=lambda one: (len(one.agent), one.agent))
    return next((one for one in idle if not _has_work(project, one.agent)), None)


def _has_work(project: Project, agent: str) -> bool:
    """It holds a path, waits for an answer, or has accepted a request."""
    return project.store.read(
        lambda snapshot: bool(
            snapshot.list_claims(project.stamp_now(), agent=agent)
            or snapshot.list_open(sender=agent, limit=1)
            or snapshot.list_open(recipient=agent, status="acked", limit=1)
        )
    )


def _name(
    project: Project,
    arrival: Arrival,
    session: Session,
    earlier: list[Session],
    others: list[Session],
    *,
    is_local: bool,
) -> Session:
    traits, origin, given = arrival.traits, arrival.origin, arrival.environ.get(AGENT_VARIABLE)
    if origin.lead_id is not None:
        leads = [one for one in others if one.runtime == traits.name and not one.member]
        named = [one for one in leads if one.session_id.startswith(origin.lead_id)]
        lead = max(named or leads, key=lambda one: (one.is_live, one.seen_at), default=None)
        return replace(
            session, agent=lead.agent if lead else Name(traits.lead), member=True, given=given
        )
    # A name that was used under this same variable is the later word: it may be a rename.
    kept = [one for one in earlier if not given or one.given == given]
    wanted = [one.agent for one in kept]

    def choose(last: str) -> Name:
        return choose_name(
            project, [*wanted, last], others, people=arrival.people, is_local=is_local
        )

    if given and not _is_inherited(arrival, check_name(given), others):
        first = choose(given)
        # Another machine's session may have it too, and a relay's worker acts for its owner.
        is_free = Name(given) not in (*list_taken(project, others), *arrival.people)
        is_relayed = arrival.environ.get(NO_MAIL_VARIABLE) == "1"
        name = Name(given) if (is_free or is_relayed) and first not in wanted else first
        stem, _, number = name.rpartition("-")
        stands_in = Name(stem) == traits.lead and number.isdigit() and not origin.is_headless
    elif origin.is_headless:
        tail = "".join(char for char in session.session_id if char.isascii() and char.isalnum())
        name, stands_in = choose(f"{traits.name}-run-{tail[-_RUN_ID_CHARS:]}"), False
    else:
        name = choose(traits.lead)
        stands_in = name not in (*wanted, traits.lead)
    covers: tuple[Name, ...] = (Name(traits.lead),) if stands_in else ()
    same = next((one for one in kept if one.agent == name), None)
    if same and not origin.is_headless:
        covers = same.covers
    return replace(session, agent=name, covers=covers, given=given)


def _is_inherited(arrival: Arrival, given: str, others: Sequence[Session]) -> bool:
    """The variable was set for another live session, whose shell or server passed it on."""
    owners = [
        one for one in others if one.holds_name and (one.given == given or one.agent == given)
    ]
    if arrival.environ.get(NO_MAIL_VARIABLE) == "1":
        # A relay sets it on purpose. Only a run that its worker starts has it by accident.
        above = {stamp_process(pid) for pid, _ in list_ancestors()}
        return any(one.is_headless and one.process in above for one in owners)
    return bool(owners) and (arrival.origin.is_headless or arrival.origin.is_shared)
