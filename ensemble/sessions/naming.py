"""Giving a session its name, and changing it."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, check_name, is_same_name
from ensemble.sessions import files
from ensemble.sessions.exchange import SESSIONS_WAIT_SECONDS
from ensemble.sessions.identity import AGENT_VARIABLE, find_own_session
from ensemble.sessions.processes import stamp_process
from ensemble.sessions.session import GONE, IDLE, Session
from ensemble.sessions.signals import PROMPT, START
from ensemble.sessions.stand_ins import list_held_names
from ensemble.sessions.succession import find_predecessor
from ensemble.store import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ensemble.core.draft import Draft
    from ensemble.sessions.signals import HookEvent, Origin, Traits
    from ensemble.store.project import Project

# Ended sessions are remembered so that a resumed one gets its name back.
ENDED_SESSIONS_MAX = 50
_RUN_ID_CHARS = 6


def choose_name(project: Project, wanted: Sequence[str], others: Sequence[Session]) -> str:
    """Give the first of `wanted` that is free, or else the last one with a number after it.

    Every name that a session is not simply given is chosen here, under the sessions' lock.
    """
    taken = list_held_names(others)
    while True:
        numbered = (f"{wanted[-1]}-{number}" for number in range(2, len(taken) + 3))
        name = next(name for name in (*wanted, *numbered) if name.lower() not in taken)
        elsewhere = _reserve(project, name, others)
        if name.lower() not in elsewhere:
            return name
        taken |= elsewhere


def _reserve(project: Project, name: str, others: Sequence[Session]) -> set[str]:
    """Ask a shared ledger for `name`, and give the names that other machines hold."""
    return project.store.share_names([*list_held_names(others), name], fresh=True)


def bind_session(
    project: Project, traits: Traits, event: HookEvent, origin: Origin, environ: Mapping[str, str]
) -> Session:
    """Record a session that starts, resumes or is first heard of."""
    folder, now = project.folder, project.stamp_now()
    process = stamp_process(origin.pid) if origin.pid else ""
    with files.lock_sessions(folder, SESSIONS_WAIT_SECONDS):
        others = files.list_sessions(folder)
        before = next((one for one in others if one.session_id == event.session_id), None)
        others = [one for one in others if one is not before]
        if before and before.is_live and before.process == process:
            session = before
        else:
            session = Session(
                "",
                traits.name,
                event.session_id,
                process=process,
                started_at=now,
                is_headless=origin.is_headless,
            )
            replaced = _find_replaced(session, event, origin, others)
            is_new_lead = not before and origin.lead_id is None and event.kind in (START, PROMPT)
            if is_new_lead and origin.is_endless and not origin.is_headless:
                replaced = find_predecessor(project, session, others)
            if replaced:
                ended = replace(replaced, state=GONE)
                others = [ended if one is replaced else one for one in others]
                files.save_session(folder, ended)
            earlier = [one for one in (before, replaced) if one]
            session = _name(
                project, traits, session, origin, environ.get(AGENT_VARIABLE), earlier, others
            )
        session = replace(session, seen_at=now, is_handing_over=False)
        if event.kind == START and not event.from_member:
            session = replace(session, role=event.role)
        files.save_session(folder, session)
        for ended in [one for one in others if not one.is_live][:-ENDED_SESSIONS_MAX]:
            files.forget_session(folder, ended.session_id)
    if not session.is_headless:
        project.enrol(session.agent)
    return session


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


def _name(
    project: Project,
    traits: Traits,
    session: Session,
    origin: Origin,
    given: str | None,
    earlier: list[Session],
    others: list[Session],
) -> Session:
    if origin.lead_id is not None:
        leads = [one for one in others if one.runtime == traits.name and not one.member]
        named = [one for one in leads if one.session_id.startswith(origin.lead_id)]
        lead = max(named or leads, key=lambda one: (one.is_live, one.seen_at), default=None)
        return replace(session, agent=lead.agent if lead else traits.lead, member=True, given=given)
    # A name that was used under this same variable is the later word: it may be a rename.
    kept = [one for one in earlier if not given or one.given == given]
    wanted = [one.agent for one in kept]
    is_inherited = origin.is_shared and str(given).lower() in list_held_names(others)
    if given and not is_inherited:
        first = choose_name(project, [*wanted, check_name(given)], others)
        name = first if first in wanted else given
        stem, _, number = name.rpartition("-")
        stands_in = is_same_name(stem, traits.lead) and number.isdigit() and not origin.is_headless
    elif origin.is_headless:
        tail = "".join(char for char in session.session_id if char.isascii() and char.isalnum())
        own = f"{traits.name}-run-{tail[-_RUN_ID_CHARS:]}"
        name, stands_in = choose_name(project, [*wanted, own], others), False
    else:
        name = choose_name(project, [*wanted, traits.lead], others)
        stands_in = name not in (*wanted, traits.lead)
    covers: tuple[str, ...] = (traits.lead,) if stands_in else ()
    same = next((one for one in kept if one.agent == name), None)
    if same and not origin.is_headless:
        covers = same.covers
    return replace(session, agent=name, covers=covers, given=given)


def rename_own_session(project: Project, name: str) -> tuple[str, str]:
    """Rename the session whose shell this is. Give its former name and its new one."""
    check_name(name)
    session = find_own_session(project.environ, project.folder)
    if session is None:
        raise EnsembleError(
            "no_session",
            "This shell belongs to no session that the hooks know, so there is none to rename.",
            hint=f"Name yourself with: export {AGENT_VARIABLE}={name}",
        )
    try:
        return session.agent, _rename(project, session, name).agent
    except OSError as error:
        raise disk.explain_failure(error, project.folder) from error


def _rename(project: Project, session: Session, name: str) -> Session:
    """Rename a session. Its claims follow, and it goes on reading mail to its former name."""
    folder, former = project.folder, session.agent
    if is_same_name(check_name(name), former):
        return session
    with files.lock_sessions(folder, SESSIONS_WAIT_SECONDS):
        everyone = files.list_sessions(folder)
        is_taken = name.lower() in (HUMAN, *list_held_names(everyone))
        if is_taken or name.lower() in _reserve(project, name, everyone):
            owner = "the person's name" if name.lower() == HUMAN else "another live session"
            raise EnsembleError(
                "name_taken",
                f"{name} is {owner}. You are still {former}.",
                hint=f"Choose another, such as: ensemble name {former}-b",
                value=name,
            )
        name = project.store.write(lambda draft: _move_claims(draft, former, name))
        covers = [one for one in session.covers if not is_same_name(one, name)]
        session = replace(session, agent=name, covers=(*covers, former))
        for member in everyone:
            if member.member and member.is_live and is_same_name(member.agent, former):
                files.save_session(folder, replace(member, agent=name))
        files.save_session(folder, session)
    project.enrol(name)
    return session


def _move_claims(draft: Draft, former: str, name: str) -> str:
    from ensemble.core.granting import grant
    from ensemble.core.releasing import end_claim

    name = draft.spell(name)
    for claim in draft.state.list_claims(draft.ts, agent=former):
        end_claim(draft, claim, "give", by=former)
        terms = claim.lasting_terms
        terms["ttlSeconds"], terms["expiresAt"] = claim.event.get("ttlSeconds"), claim.expires_at
        grant(draft, name, claim.area, {**terms, "via": "give", "by": former})
    return name
