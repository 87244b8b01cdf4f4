"""Who is acting."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN, Name, check_name, is_name
from ensemble.runtimes import SESSION_VARIABLES, SHELL_MARKS
from ensemble.sessions import locate_sessions
from ensemble.system.users import read_login

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ensemble.sessions.session import Session
    from ensemble.store.project import Project

AGENT_VARIABLE = "PI_ENSEMBLE_AGENT"
# Set for a relay's worker, who has an agent's name and claims but none of its mail.
NO_MAIL_VARIABLE = "PI_ENSEMBLE_NO_MAIL"


class Actor(Frozen):
    name: Name
    # Where the name came from: `flag`, `variable`, `session`, `shell` or `login`.
    source: str
    # The session that gave the name, if any did.
    session: Session | None = None

    @property
    def is_person(self) -> bool:
        """It is the person overseeing the work: `human`, or a mere login name."""
        return self.source == "login" or self.name == HUMAN


def identify(named: str | None, environ: Mapping[str, str], ledger: str | None = None) -> Actor:
    """Name the caller. Inside a session, the name of another live session is refused."""
    session = find_own_session(environ, ledger) if ledger else None
    given = environ.get(AGENT_VARIABLE)
    if named is not None:
        actor = Actor(check_name(named), "flag")
    # The variable that a session started with has had its say: it may be renamed since.
    elif given and not (session and session.given == given):
        actor = Actor(check_name(given), "variable")
    elif session:
        return Actor(session.agent, "session", session)
    elif marked := _list_marked(environ):
        # Not the runtime's usual name: a session with hooks may hold that, and its mail.
        return Actor(Name(f"{marked[0]}-shell"), "shell")
    else:
        login = read_login(environ)
        return Actor(Name(login if is_name(login) else "agent"), "login")
    if ledger and session:
        refuse_other_session(ledger, session, actor.name)
    return actor


def find_own_session(environ: Mapping[str, str], ledger: str) -> Session | None:
    """Find the runtime session in whose shell this process runs."""
    ids = [environ[variable] for variable in SESSION_VARIABLES if environ.get(variable)]
    marked = _list_marked(environ)
    if not (ids or marked):
        return None
    from ensemble.sessions.files import find_session, find_shell_session

    found = [session for one in ids if (session := find_session(ledger, one))]
    unknown = set(marked) - {session.runtime for session in found}
    found += [session for one in unknown if (session := find_shell_session(ledger, one))]
    # A runtime started from another's shell inherits its variables, and is the younger of the two.
    return max(found, key=lambda session: session.started_at, default=None)


def is_agents_shell(environ: Mapping[str, str]) -> bool:
    return any(map(environ.get, (*SESSION_VARIABLES, *SHELL_MARKS)))


def _list_marked(environ: Mapping[str, str]) -> list[str]:
    return [runtime for variable, runtime in SHELL_MARKS.items() if environ.get(variable)]


def refuse_other_session(ledger: str, own: Session, name: str) -> None:
    if Name(name) == own.agent:
        return
    from ensemble.sessions.files import list_sessions

    if any(one.is_live and one.agent == name for one in list_sessions(ledger)):
        raise EnsembleError(
            "wrong_agent",
            f"{name} is another live session. You are {own.agent}.",
            hint=f"Run the command again without naming an agent, or with --agent {own.agent}.",
            value=name,
        )


def identify_caller(project: Project, named: str | None = None) -> Actor:
    return identify(named, project.environ, project.folder)


def list_inboxes(project: Project, agent: str | None) -> list[Name]:
    """Name the inboxes that a caller reads, its own first.

    The person also reads that of `human`, and a session those that it stands in for.
    """
    if project.environ.get(NO_MAIL_VARIABLE) == "1":
        raise EnsembleError(
            "no_mail",
            "This session was started for one handoff, and takes no other mail.",
            hint="Read that handoff's thread with: ensemble show ID",
        )
    actor = identify_caller(project, agent)
    if actor.is_person:
        return [actor.name] if actor.name == HUMAN else [actor.name, HUMAN]
    # Most callers stand in for nobody, and are spared a look at every session.
    has_sessions = os.path.isdir(locate_sessions(project.folder))
    if not (actor.session.covers if actor.session else has_sessions):
        return [actor.name]
    from ensemble.sessions.stand_ins import list_covered_in_command

    return [actor.name, *list_covered_in_command(project, actor.name)]
