"""Changing a session's name. Its claims and mail follow."""

from __future__ import annotations

from ensemble.core.claims.granting import grant
from ensemble.core.claims.releasing import end_claim
from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name, check_name
from ensemble.sessions import files
from ensemble.sessions.exchange import SESSIONS_WAIT_SECONDS
from ensemble.sessions.identity import AGENT_VARIABLE, find_own_session
from ensemble.sessions.naming import list_people, list_taken, reserve_name
from ensemble.sessions.session import Session
from ensemble.store import disk
from ensemble.store.project import Project
from ensemble.system.hints import spell_set_variable


def rename_own_session(project: Project, name: str) -> tuple[str, str]:
    """Rename the session whose shell this is. Give its former name and its new one."""
    check_name(name)
    session = find_own_session(project.environ, project.folder)
    if session is None:
        raise EnsembleError(
            "no_session",
            "This shell belongs to no session that the hooks know, so there is none to rename.",
            hint=f"Name yourself with: {spell_set_variable(AGENT_VARIABLE, name)}",
        )
    try:
        return session.agent, _rename(project, session, Name(name)).agent
    except OSError as error:
        raise disk.explain_failure(error, project.folder) from error


def _rename(project: Project, session: Session, name: Name) -> Session:
    """Rename a session. Its claims follow, and it goes on reading mail to its former name."""
    folder, former = project.folder, session.agent
    if name == former:
        return session
    is_persons = name in (HUMAN, *list_people(project))
    with files.lock_sessions(folder, SESSIONS_WAIT_SECONDS):
        everyone = files.list_sessions(folder)
        is_taken = is_persons or name in list_taken(project, everyone)
        if is_taken or name in reserve_name(project, name, everyone):
            owner = "the person's name" if is_persons else "another live session"
            owner = "a word of `send`" if name in ("anyone", "everyone") else owner
            raise EnsembleError(
                "name_taken",
                f"{name} is {owner}. You are still {former}.",
                hint=f"Choose another, such as: ensemble name {former}-b",
                value=name,
            )
        name = project.store.write(lambda draft: _move_claims(draft, former, name))
        covers = [one for one in session.covers if one != name]
        session = replace(session, agent=name, covers=(*covers, former))
        for member in everyone:
            if member.member and member.is_live and member.agent == former:
                files.save_session(folder, replace(member, agent=name))
        files.save_session(folder, session)
    project.enrol(name)
    return session


def _move_claims(draft: Draft, former: Name, name: Name) -> Name:
    name = draft.spell(name)
    for claim in draft.state.list_claims(draft.ts, agent=former):
        end_claim(draft, claim, "give", by=former)
        terms = claim.lasting_terms
        terms["ttlSeconds"], terms["expiresAt"] = claim.event.get("ttlSeconds"), claim.expires_at
        grant(draft, name, claim.area, {**terms, "via": "give", "by": former})
    return name
