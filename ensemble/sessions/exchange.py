"""One event being answered, with the session that it belongs to."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.formats.times import format_time
from ensemble.core.frozen import replace
from ensemble.core.names import Name
from ensemble.sessions import failures, files, states
from ensemble.sessions.notices import Notice, ToldMemo
from ensemble.sessions.signals import ASK, BEFORE_TOOL, CONTEXT, DENY, Answer
from ensemble.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ensemble.sessions.session import M, Session
    from ensemble.sessions.signals import HookEvent, Traits
    from ensemble.store.project import Project

SESSIONS_WAIT_SECONDS = 0.5
_SEEN_STEP_SECONDS = 10


class Exchange:
    """An event gets at most one answer. Its `notices` go out with that, or make their own."""

    def __init__(
        self,
        project: Project,
        traits: Traits,
        event: HookEvent,
        session: Session,
        emit: Callable[[Answer], None],
    ) -> None:
        self.project = project
        self.traits = traits
        self.event = event
        self.session = session
        self.notices: list[Notice] = []
        self.is_answered = False
        # The kind of the answer, once it is given.
        self.verdict = ""
        # Its record could not be written, so changes last only as long as this event.
        self.is_unsaved = False
        # It is a relay's worker: guarded, but the relay does its mail and reports its end.
        self.is_relayed = False
        self._emit = emit
        self._shown: Mapping[str, list[str]] | None = None

    @property
    def agent(self) -> Name:
        return self.session.agent

    @property
    def is_member(self) -> bool:
        """A teammate or subagent acts, under its lead's name."""
        has_other_role = self.event.role not in ("", self.session.role)
        return self.event.from_member or self.session.member or has_other_role

    @property
    def has_members(self) -> bool:
        return self.event.has_members or bool(self.session.members)

    def list_readers(self) -> list[Name]:
        """Before a tool call no database is asked: a denial must not wait for one."""
        return list_readers(self.project, self.session, is_local=self.event.kind == BEFORE_TOOL)

    def attach_mail(self, shown: Mapping[str, list[str]]) -> None:
        """Name the mail that the answer is about to show."""
        self._shown = shown

    def say(self, kind: str, text: str, watch: str = "") -> None:
        """Write the answer out now, so that mail is marked as read only after it."""
        assert not self.is_answered
        is_stuck = self.traits.awaits_nobody and self.session.is_headless
        if kind == ASK and (is_stuck or not self.traits.asks):
            kind = DENY
            text += " Only the user may decide that: ask them to run it in their own terminal."
        self.is_answered, self.verdict = True, kind
        lines = [*(notice.text for notice in self.notices), text]
        self._emit(Answer(kind, "\n\n".join(filter(None, lines)), watch, self._shown))
        self.mark_told([key for notice in self.notices for key in notice.keys])

    def flush(self) -> None:
        if self.notices and not self.is_answered:
            self.say(CONTEXT, "")

    def tell(self, *notices: Notice | str) -> None:
        """Queue what the session has not heard yet. Plain text concerns this event alone."""
        for one in notices:
            notice = Notice(one) if isinstance(one, str) else one
            is_heard = notice.keys and self.told.issuperset(notice.keys)
            if notice.text and not is_heard and notice not in self.notices:
                self.notices.append(notice)

    @property
    def told(self) -> set[str]:
        return set(self.session.recall(ToldMemo).told)

    def mark_told(self, keys: Sequence[str]) -> None:
        if keys:
            self.revise(ToldMemo, lambda memo: memo.add(keys))

    def own_up(self, error: BaseException, step: str = failures.OTHER) -> None:
        """Record a failure and, if it puts work at risk, tell the model."""
        is_risk = step != failures.OTHER
        agent = self.agent if is_risk else ""
        warning = failures.note_failure(self.project.folder, self.traits.name, error, step, agent)
        if is_risk:
            self.tell(warning)

    def update(self, change: Callable[[Session], Session]) -> None:
        """Change the session's record. Failing to save it is logged, and stops nothing."""
        if not self.is_unsaved:
            try:
                self.session = update_session(self.project, self.session, change)
                return
            except (OSError, EnsembleError) as error:
                self.own_up(error)
                self.is_unsaved = True
        self.session = change(self.session)

    def revise(self, kind: type[M], change: Callable[[M], M]) -> None:
        """Change a feature's memo. Nothing is written if it stays as it was."""
        memo = self.session.recall(kind)
        if change(memo) != memo:
            self.update(lambda session: session.remember(change(session.recall(kind))))

    def mark(self, change: Callable[[Session, str], Session] = lambda one, now: one) -> None:
        """Note activity. `change` gets the session and the time. Most calls write nothing."""
        moment = self.project.unchecked_store.clock()
        now, folder = format_time(moment), "" if self.is_member else self.event.cwd

        def place(session: Session) -> Session:
            return change(replace(session, folder=folder or session.folder), now)

        is_fresh = self.session.seen_at > format_time(moment - _SEEN_STEP_SECONDS)
        if not is_fresh or place(self.session) != self.session:
            self.update(lambda session: replace(place(session), seen_at=now))
            self.project.mark_seen(self.agent)

    def note_activity(self) -> None:
        event, is_member = self.event, self.is_member
        self.mark(lambda one, now: states.note_activity(one, event, now, is_member=is_member))

    def note_question(self) -> None:
        # With nobody to ask, the runtime refuses the call and goes on.
        if not self.session.is_headless:
            event, ticks, is_member = self.event, processes.read_ticks(), self.is_member
            self.mark(lambda one, now: states.ask(one, event, now, ticks, is_member=is_member))


def update_session(
    project: Project, session: Session, change: Callable[[Session], Session]
) -> Session:
    """Apply `change` to the record as it is now: hooks of one session run in parallel."""
    folder = project.folder
    with files.lock_sessions(folder, SESSIONS_WAIT_SECONDS):
        session = change(files.find_session(folder, session.session_id) or session)
        files.save_session(folder, session)
    return session


def list_readers(project: Project, session: Session, *, is_local: bool = False) -> list[Name]:
    """Name the inboxes that a session reads: its own, and those that it stands in for."""
    if not session.covers:
        return [session.agent]
    from ensemble.sessions.stand_ins import list_covered_in_hook

    return [session.agent, *list_covered_in_hook(project, session, is_local=is_local)]
