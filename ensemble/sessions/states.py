"""How events move a session between working, idle, waiting and failed."""

from __future__ import annotations

from ensemble.core.frozen import replace
from ensemble.core.text import make_line, shorten
from ensemble.sessions import signals
from ensemble.sessions.session import FAILED, GONE, IDLE, WAITING, WORKING, Question

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session, State
    from ensemble.sessions.signals import HookEvent

REASON_CHARS_MAX = 200
LAST_WORDS_CHARS_MAX = 600
# A secret is redacted before the text is cut, so this much is looked at.
_SCANNED_CHARS_MAX = 20_000
_QUESTIONS_MAX = 20


def enter(session: Session, state: State, now: str, reason: str = "") -> Session:
    """While a state lasts, its time and its reason stay as they first were.

    A hook that runs late, beside the session's last, does not bring it back.
    """
    if session.state in (state, GONE):
        return session
    return replace(session, state=state, since=now, reason=reason)


def note_activity(session: Session, event: HookEvent, now: str, *, is_member: bool) -> Session:
    """The model is at work, which also settles the questions that would have stopped it."""
    questions = [one for one in session.list_questions() if not _is_settled(one, event)]
    # A member at work says nothing of its lead, who may be idle and in need of a wake.
    if is_member or event.kind in (signals.ANSWERED, signals.MEMBER_START, signals.MEMBER_STOP):
        resting = session.is_between_turns if session.state == WAITING else None
        return _rest(session, questions, now, resting)
    return begin_turn(_rest(session, questions, now, False), now)


def begin_turn(session: Session, now: str) -> Session:
    session = replace(session, last_words="", is_interrupted=False, has_helpers=False)
    return _rest(session, session.list_questions(), now, False)


def pause(session: Session, event: HookEvent, now: str) -> Session:
    """The lead has stopped. Only a member that is still at work can have a question open."""
    is_teamed = event.has_members or bool(session.members)
    kept = [one for one in session.list_questions() if one.asker and is_teamed]
    return _rest(session, kept, now, True)


def end_turn(session: Session, event: HookEvent, now: str, *, keeps_words: bool) -> Session:
    words = _redact(event.closing_words[-_SCANNED_CHARS_MAX:]).strip() if keeps_words else ""
    if len(words) > LAST_WORDS_CHARS_MAX:
        words = "…" + words[1 - LAST_WORDS_CHARS_MAX :]
    session = replace(
        session,
        turn_ended_at=now,
        last_words=words,
        is_interrupted=event.is_aborted,
        has_helpers=event.has_members or event.has_jobs or bool(session.members),
    )
    if event.kind != signals.FAILURE:
        return pause(session, event, now)
    reason = _phrase(event.reason) or "an error"
    return enter(replace(session, questions=()), FAILED, now, reason)


def ask(session: Session, event: HookEvent, now: str, ticks: int, *, is_member: bool) -> Session:
    """`ticks` is the time on the clock by which the system stamps the start of a process."""
    words = (word.rpartition("/")[2] for word in event.command[:200].split() if "=" not in word)
    program = next((word for word in words if word.replace("-", "").isalnum()), "")
    question = Question(event.member_id, _identify(event), _redact(program), ticks)
    known = session.list_questions()
    if any((one.asker, one.call) == (question.asker, question.call) for one in known):
        return session
    if session.state != WAITING:
        session = replace(session, is_between_turns=is_member and session.state != WORKING)
    subject = event.command or ", ".join([*event.paths, *event.read_paths])
    about = ": ".join(filter(None, [event.tool_name, subject]))
    session = enter(session, WAITING, now, _phrase(event.reason or about) or "a question")
    return session.keep_questions([*known, question][-_QUESTIONS_MAX:])


def _identify(event: HookEvent) -> str:
    return event.fingerprint if event.tool_name else event.call_id


def _is_settled(question: Question, event: HookEvent) -> bool:
    if event.kind == signals.PROMPT and event.from_person:
        return True
    if question.asker != event.member_id:
        return False
    if event.kind == signals.AFTER_TOOL:
        # Calls run side by side, so the end of one says nothing of another's question.
        return question.call in ("", _identify(event))
    return event.kind != signals.ANSWERED or event.call_id in ("", question.call)


def _rest(session: Session, questions: list[Question], now: str, is_idle: bool | None) -> Session:
    """Go on waiting while a question is open. `None` leaves the state as it is."""
    session = session.keep_questions(questions)
    if questions:
        return replace(session, is_between_turns=bool(is_idle))
    return session if is_idle is None else enter(session, IDLE if is_idle else WORKING, now)


def _phrase(text: str) -> str:
    return shorten(make_line(_redact(text[:_SCANNED_CHARS_MAX])), REASON_CHARS_MAX)


def _redact(text: str) -> str:
    if not text:
        return ""
    from ensemble.core.secrets import redact

    return redact(text)
