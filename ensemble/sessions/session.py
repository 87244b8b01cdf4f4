"""One conversation of a runtime, and what the features remember about it."""

from __future__ import annotations

from ensemble.core.frozen import Frozen, replace
from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Final, Literal, TypeAlias, TypeVar

    State: TypeAlias = Literal["working", "idle", "waiting", "failed", "gone"]
    M = TypeVar("M", bound="Memo")

WORKING: Final = "working"
IDLE: Final = "idle"
# Its runtime has put a question to the user, such as whether a command may run.
WAITING: Final = "waiting"
# Its last turn ended in an error of the model's service.
FAILED: Final = "failed"
GONE: Final = "gone"
STATES: tuple[State, ...] = (WORKING, IDLE, WAITING, FAILED, GONE)
# Turns started or prolonged by mail, with no finished work and no word from a person in between.
WAKES_MAX = 10


class Memo(Frozen):
    """What one feature remembers about a session. Its fields are keys of the session's file.

    Every field has a default, which gives its shape: a bool, an int, text, a tuple of texts or a
    mapping to texts. No two memos share a field's name.
    """


class Question(Frozen):
    """Something that a runtime has put to the user."""

    # The id of the teammate or subagent that asks, or empty for the lead.
    asker: str
    # What tells its tool call from others, or empty where the runtime names none.
    call: str
    # For a shell command, its first word, and the time on the clock of `processes.read_ticks`.
    program: str
    ticks: int


class Session(Frozen):
    agent: Name
    runtime: str
    session_id: str
    state: State = IDLE
    # The time of its last hook.
    seen_at: str = ""
    # A stamp from `processes.stamp_process`, or empty.
    process: str = ""
    # A teammate with a session of its own, acting under its lead's name.
    member: bool = False
    started_at: str = ""
    # A one-shot run, which ends with its turn.
    is_headless: bool = False
    # The names whose mail it takes while no live session has them.
    covers: tuple[Name, ...] = ()
    # What `PI_ENSEMBLE_AGENT` said when it started.
    given: str | None = None
    # The agent type that it began with.
    role: str = ""
    # Its conversation is about to be replaced within the same process, as by `/clear`.
    is_handing_over: bool = False
    # The ids of its subagents that are still at work.
    members: tuple[str, ...] = ()
    # When its state began, and for `waiting` and `failed`, why.
    since: str = ""
    reason: str = ""
    # The open questions to the user, and the state to which it returns once they are answered.
    questions: tuple[str, ...] = ()
    is_between_turns: bool = False
    # When its last turn was over for good: not held for mail, and by whatever cause.
    turn_ended_at: str = ""
    # The end of the model's last message, if it then held a handoff.
    last_words: str = ""
    # The person ended its last turn.
    is_interrupted: bool = False
    # Its last turn ended with teammates, subagents or background commands at work.
    has_helpers: bool = False
    # How often mail has set it going, and when that count began.
    wakes: int = 0
    wakes_since: str = ""
    # See `Origin.transcript`.
    transcript: str = ""
    # The folder of its last hook.
    folder: str = ""
    # It was taken for gone, and another session has its name. It gets a new one if it stirs.
    is_displaced: bool = False
    # The name that it lost to another session.
    lost_name: str = ""
    # Its process ended without a word.
    is_killed: bool = False
    # It counts as gone only for being quiet, as its process cannot be seen from here.
    is_unseen: bool = False
    # The memos as the file has them. Only `recall` and `remember` look inside.
    saved: Mapping[str, object] | None = None

    @property
    def is_live(self) -> bool:
        return self.state != GONE

    @property
    def holds_name(self) -> bool:
        return self.is_live and not self.member

    @property
    def is_capped(self) -> bool:
        """It has used up its wakes. Finished work or a word from the person gives it new ones."""
        return self.wakes >= WAKES_MAX

    def list_questions(self) -> list[Question]:
        parts = [one.rsplit("\t", 3) for one in self.questions]
        return [
            Question(one[0], one[1], one[2], int(one[3]))
            for one in parts
            if len(one) == len(Question.FIELDS) and one[3].isdecimal()
        ]

    def keep_questions(self, questions: Iterable[Question]) -> Session:
        lines = (f"{one.asker}\t{one.call}\t{one.program}\t{one.ticks}" for one in questions)
        return replace(self, questions=tuple(lines))

    def recall(self, kind: type[M]) -> M:
        saved = self.saved or {}
        return kind(*(fit_shape(saved.get(name), getattr(kind, name)) for name in kind.FIELDS))

    def remember(self, memo: Memo) -> Session:
        values = {name: getattr(memo, name) for name in memo.FIELDS}
        return replace(self, saved={**(self.saved or {}), **values})


def fit_shape(value: object, default: object) -> object:
    """Give `value` if it has the shape of `default`: another would fail every later hook."""
    if isinstance(default, tuple):
        if isinstance(value, (list, tuple)) and all(isinstance(one, str) for one in value):
            return tuple(value)
    elif isinstance(value, dict) and isinstance(default, dict):
        if all(isinstance(one, str) for one in value.values()):
            return value
    elif type(value) is (str if default is None else type(default)):
        return value
    return default
