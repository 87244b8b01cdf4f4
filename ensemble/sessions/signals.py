"""The words in which a runtime's adapter and the policy talk to each other."""

from __future__ import annotations

from zlib import crc32

from ensemble.core.frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ensemble.core.formats.jsontext import JsonObject
    from ensemble.sessions.session import Session

# Kinds of event.
START = "start"  # also after resume and compaction
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
STOP = "stop"  # the model has finished, and can still be made to go on
INTERRUPT = "interrupt"  # the turn is over, and cannot be made to go on
FAILURE = "failure"  # the turn is over, for an error of the model's service
ASKING = "asking"  # the runtime has put a question to the user, and waits
ANSWERED = "answered"
FOLDER_CHANGED = "folder_changed"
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


class Traits(Frozen):
    """What a runtime can do."""

    name: str
    title: str
    # The name of its first session.
    lead: str
    # With its hooks installed: an edit can be denied, mail can be added to a running turn, an idle
    # session can be woken, a call can be put to the user, and a lead's team is mirrored.
    enforced: bool = False
    delivered: bool = False
    woken: bool = False
    asks: bool = False
    mirrored: bool = False
    # The tests drive the real program.
    verified: bool = False
    # With nobody there, it would wait for the answer to a hook's question for ever.
    awaits_nobody: bool = False
    context_chars_max: int = 9000
    # Sends `NUDGE` to a session, for a runtime that cannot watch the journal by itself.
    nudge: Callable[[Session], None] | None = None
    # Stamps the programs that may show a session, if that outlives them. Else it gives None.
    list_windows: Callable[[Session], set[str] | None] | None = None
    # Gives the error that ended a session's turn, or "", for a runtime that sends no event then.
    find_failure: Callable[[Session], str] | None = None
    # The capabilities of `ensemble runtimes` that it has by itself, and those that it has no part
    # of. The others are advisory.
    guarantees: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    # The planning modes in which a lead can give a fork its chat.
    forks: tuple[str, ...] = ()
    # A lead can send a running worker a message, and can run a team.
    messages_workers: bool = False
    has_teams: bool = False


class TeamStep(Frozen):
    """A tool call that the mirror follows."""

    kind: str
    # The teammate, the recipient, or the task's id.
    name: str
    # The message, or the task's subject.
    text: str = ""
    # The task is to be mirrored. None where the call does not say.
    is_marked: bool | None = None
    # The task's new status, such as `completed` or `deleted`, if the call changes it.
    status: str = ""


class HookEvent(Frozen):
    """One event. `name` and `payload` are the runtime's own; an adapter fills in what applies."""

    kind: str
    name: str
    session_id: str
    cwd: str
    payload: JsonObject
    # Where the session started, if `cwd` can leave it.
    project_folder: str = ""
    # It comes from a teammate or subagent. `Exchange.is_member` has the last word.
    from_member: bool = False
    member_id: str = ""
    # The agent type. A lead may have one too, which is then the one that its session began with.
    role: str = ""
    # START, END: the conversation is replaced within one process, as by `/clear`.
    is_handover: bool = False
    # PROMPT: its text, where the runtime tells that, and whether a person wrote it.
    prompt: str = ""
    from_person: bool = False
    # BEFORE_TOOL, AFTER_TOOL, ASKING: the call as the runtime spells it.
    tool_name: str = ""
    tool_input: object = None
    tool_response: object = None
    # The same before and after a call. One that is denied or interrupted has no event after it.
    call_id: str = ""
    # The shell call inside which this one runs.
    parent_call_id: str = ""
    # The files that it edits, those of them that it replaces whole, and those that it reads.
    paths: Sequence[str] = ()
    whole_paths: Sequence[str] = ()
    read_paths: Sequence[str] = ()
    command: str = ""
    # PowerShell runs the command, not a POSIX shell.
    is_powershell: bool = False
    # It is a tool that the adapter does not know, so it may write anywhere.
    is_opaque: bool = False
    # The arguments of a ledger tool.
    ledger_arguments: Sequence[str] = ()
    # AFTER_TOOL: the runtime reports an error. It may have changed files all the same.
    is_failed: bool = False
    # AFTER_TOOL: no answer would reach the model, as when the call was made by a script.
    is_unheard: bool = False
    # AFTER_TOOL: the command goes on in the background.
    is_backgrounded: bool = False
    # AFTER_TOOL: how long it ran, not counting a permission prompt, where the runtime says.
    ran_seconds: float | None = None
    team_step: TeamStep | None = None
    # The runtime's id for the tool call or the turn, by which a replay is known.
    source: str = ""
    # STOP: the model's last message, and whether teammates or subagents are still at work.
    closing_words: str = ""
    has_members: bool = False
    has_teammates: bool = False
    # STOP: a command that it began in the background is still running.
    has_jobs: bool = False
    # INTERRUPT: the person ended the turn.
    is_aborted: bool = False
    # FAILURE: the error. ASKING, BEFORE_TOOL: what the user is asked, if not whether to allow it.
    reason: str = ""

    @property
    def may_write(self) -> bool:
        return bool(self.paths or self.command or self.is_opaque)

    @property
    def fingerprint(self) -> str:
        """Tell a call from those that run beside it, in events that give no id for it."""
        subject = self.command or [*self.paths, *self.read_paths] or self.tool_input
        return f"{crc32(ascii((self.tool_name, subject)).encode()):08x}"


class Origin(Frozen):
    """The process behind a session."""

    pid: int | None
    is_headless: bool = False
    # It serves several sessions, all with the environment of the first.
    is_shared: bool = False
    # The runtime's record of the conversation, where `Traits.find_failure` needs it.
    transcript: str = ""
    # It outlives its conversations, and may report no end for them.
    is_endless: bool = False
    # For a teammate with a session of its own, the start of its lead's id, or "" if unknown.
    lead_id: str | None = None


class Answer(Frozen):
    kind: str
    text: str
    # A file whose changes the runtime should report as `JOURNAL_CHANGED`.
    watch: str = ""
    # The ids of the mail in `text`, by reader. They are marked as read once it is written out.
    shown: Mapping[str, list[str]] | None = None
