"""The words in which a runtime's adapter and the policy talk to each other."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.records import Report
    from ensemble.sessions.session import Session

# Kinds of event.
START = "start"  # also after resume and compaction
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
STOP = "stop"  # the model has finished, and can still be made to go on
INTERRUPT = "interrupt"  # the turn is over, and cannot be made to go on
JOURNAL_CHANGED = "journal_changed"
MEMBER_START = "member_start"
MEMBER_STOP = "member_stop"
END = "end"

# Kinds of step within a team.
TEAMMATE_SPAWNED = "teammate_spawned"
HELPER_NAMED = "helper_named"  # a subagent that is no teammate, but takes messages by name
TEAM_MESSAGE = "team_message"  # not yet sent
TASK_CHANGED = "task_changed"
TASK_COMPLETED = "task_completed"

# Kinds of answer.
CONTEXT = "context"
DENY = "deny"
ASK = "ask"
CONTINUE = "continue"
WAKE = "wake"

# Starts a turn where the runtime can be woken only by a prompt. It carries no one's words.
NUDGE = "[ensemble] New mail is waiting. This line is automatic, and not from the user."


class Traits:
    """What a runtime can do once its hooks are installed.

    lead: the name of its first session.
    enforced: an edit can be denied.
    delivered: mail can be added to a running turn.
    woken: an idle session can be made to start a turn.
    asks: a tool call can be put to the user.
    mirrored: a lead's milestones reach the ledger by themselves.
    verified: the tests drive the real program.
    nudge: sends `NUDGE` to a session, for a runtime that cannot watch the journal by itself.
    """

    def __init__(
        self,
        name: str,
        title: str,
        *,
        lead: str,
        enforced: bool = False,
        delivered: bool = False,
        woken: bool = False,
        asks: bool = False,
        mirrored: bool = False,
        verified: bool = False,
        context_chars_max: int = 9000,
        nudge: Callable[[Session], None] | None = None,
    ) -> None:
        self.name = name
        self.title = title
        self.lead = lead
        self.enforced = enforced
        self.delivered = delivered
        self.woken = woken
        self.asks = asks
        self.mirrored = mirrored
        self.verified = verified
        self.context_chars_max = context_chars_max
        self.nudge = nudge


class TeamStep:
    """A tool call that the mirror follows.

    name: the teammate, the recipient, or the task's id.
    text: the message, or the task's subject.
    is_marked: the task is to be mirrored. None where the call does not say.
    """

    def __init__(self, kind: str, name: str, text: str = "", is_marked: bool | None = None) -> None:
        self.kind = kind
        self.name = name
        self.text = text
        self.is_marked = is_marked


class HookEvent:
    """One event. `name` and `payload` are the runtime's own; an adapter fills in what applies."""

    # Where the session started, if `cwd` can leave it.
    project_folder = ""
    # It comes from a teammate or subagent. `Exchange.is_member` has the last word.
    from_member = False
    member_id = ""
    # The agent type. A lead may have one too, which is then the one that its session began with.
    role = ""
    # START, END: the conversation is replaced within one process, as by `/clear`.
    is_handover = False
    # PROMPT: a person wrote it.
    from_person = False
    # BEFORE_TOOL, AFTER_TOOL: the call as the runtime spells it.
    tool_name = ""
    tool_input: object = None
    tool_response: object = None
    # BEFORE_TOOL: the files to be edited, a shell command, or the arguments of a ledger tool.
    paths: Sequence[str] = ()
    command = ""
    ledger_arguments: Sequence[str] = ()
    team_step: TeamStep | None = None
    # The runtime's id for the tool call or the turn, by which a replay is known.
    source = ""
    # STOP: the model's last message, and whether teammates or subagents are still at work.
    closing_words = ""
    has_members = False
    has_teammates = False

    def __init__(self, kind: str, name: str, session_id: str, cwd: str, payload: Report) -> None:
        self.kind = kind
        self.name = name
        self.session_id = session_id
        self.cwd = cwd
        self.payload = payload


class Origin:
    """The process behind a session.

    is_shared: it serves several sessions, all with the environment of the first.
    lead_id: for a teammate with a session of its own, the start of its lead's id, or "" if that
        is unknown.
    """

    def __init__(
        self,
        pid: int | None,
        *,
        is_headless: bool = False,
        is_shared: bool = False,
        lead_id: str | None = None,
    ) -> None:
        self.pid = pid
        self.is_headless = is_headless
        self.is_shared = is_shared
        self.lead_id = lead_id


class Answer:
    """`watch` is a file whose changes the runtime should report as `JOURNAL_CHANGED`."""

    def __init__(self, kind: str, text: str, watch: str = "") -> None:
        self.kind = kind
        self.text = text
        self.watch = watch
