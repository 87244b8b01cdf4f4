"""Which of the tool calls that were under way made a change."""

from __future__ import annotations

from ensemble.core.frozen import Frozen, replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

# How much was seen just before a call: every file, only those already known, or nothing.
SAW_ALL, SAW_KNOWN, SAW_NOTHING = "all", "known", "nothing"
# For this long an edit keeps other edits off its file, and is the only one to write there.
HOLD_SECONDS = 1.5
# An edit takes a moment. One that has been open for longer was refused, or waits for the user.
EDIT_SECONDS_MAX = 10
# Long after a call was cut off, what has changed may as well be the person's doing.
ABANDONED_SECONDS_MAX = 600
# A few characters may be in a command by chance.
_SPELT_CHARS_MIN = 8
_PUNCTUATION = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def is_within(path: str, places: Collection[str]) -> bool:
    """Tell whether a path, or a folder above it, is one of `places`. The root is empty."""
    while places and path and path not in places:
        path = path.rpartition("/")[0]
    return path in places


class OpenCall(Frozen):
    """A call that may write, in one tree. `paths` are the files and folders that it names."""

    key: str
    session_id: str
    # Its agent, then those that the agent stands in for.
    names: Sequence[str]
    started: float
    # A place in the tree, by which it is found again.
    location: str
    paths: Sequence[str] = ()
    is_edit: bool = False
    runs_git: bool = False
    sight: str = SAW_NOTHING
    about: str = ""
    # Its command, if the user was asked whether it may run.
    asked: str = ""
    # For an undo, which has no session: its process, and the changes that it takes back.
    process: str = ""
    undoes: Sequence[str] = ()
    only: Sequence[str] = ()
    # The subagent or teammate that makes it.
    member: str = ""
    # Its command, and whether that has git discard or stash changes in files that it does not name.
    text: str = ""
    wipes: bool = False
    # When the look before it was over, by the files' clock and by that of the processes.
    began_ns: int = 0
    ticks: int = 0
    # It did not run before this, if it had to wait for the user, nor after that.
    ran_ns: int = 0
    ended_ns: int = 0
    is_failed: bool = False
    # It is being ended though no event said that it is over.
    is_abandoned: bool = False
    # It runs on while its agent does other things, in these processes if any were found.
    is_job: bool = False
    processes: Sequence[str] = ()

    def names_path(self, path: str) -> bool:
        return is_within(path, self.paths)

    def abandon(self, now: float) -> OpenCall:
        """Give the call as it counts when it is ended with no event after it."""
        call, is_old = replace(self, is_abandoned=True), now - self.started > ABANDONED_SECONDS_MAX
        return replace(call, sight=SAW_NOTHING, runs_git=False) if is_old else call


class Trace(Frozen):
    """What is known of one file's change."""

    path: str
    was_known: bool = True
    # It is now as HEAD has it, and before it was not.
    is_reverted: bool = False
    held_work: bool = False
    # When its earlier content was first seen, and the latest time at which it changed.
    previous_ns: int = 0
    changed_ns: int = 0
    # None where they were not read.
    before: bytes | None = None
    after: bytes | None = None


class Verdict(Frozen):
    """The calls that could have made a change. With none, it is no agent's."""

    calls: tuple[OpenCall, ...]
    # It may as well have been made before they began, or by the person.
    is_unsure: bool = False
    # It only came about while they ran.
    is_probable: bool = False


def _count_callers(calls: Sequence[OpenCall]) -> int:
    return len({(call.names[0].lower(), call.member) for call in calls})


def _narrow(calls: Sequence[OpenCall], test: Callable[[OpenCall], bool]) -> Sequence[OpenCall]:
    """Keep the calls that pass, if that tells the callers apart."""
    if _count_callers(calls) < 2:
        return calls
    passing = [call for call in calls if test(call)]
    return passing if _count_callers(passing) == 1 else calls


def _prefer(calls: Sequence[OpenCall], ending: Sequence[str]) -> tuple[OpenCall, ...]:
    """Among one caller's calls take the one that is ending, so that the change is told now."""
    ended = [call for call in calls if call.key in ending]
    return tuple(ended[-1:] if ended and _count_callers(calls) == 1 else calls)


def _holds_lines(call: OpenCall, trace: Trace) -> bool:
    """Tell whether the command spells out every line that is new, as a here-document does."""
    if trace.before is None or not (trace.after and call.text):
        return False
    text = call.text.encode(errors="replace")
    new = [line.strip() for line in {*trace.after.splitlines()} - {*trace.before.splitlines()}]
    return sum(map(len, new)) >= _SPELT_CHARS_MIN and all(line in text for line in new)


def _accounts_for(call: OpenCall, trace: Trace) -> bool:
    """Tell whether a command that names a file rules out the others that are running.

    `sed -i s/a/b/ app.py && pytest` names the file for as long as the tests take. If that were
    enough, whoever overwrote it meanwhile would pass for its author, and no loss would be told.
    """
    if not call.names_path(trace.path) or call.is_edit:
        return False
    if not trace.held_work:
        return True
    if trace.previous_ns > call.began_ns:
        return False
    if trace.is_reverted and trace.after != b"":
        return call.runs_git
    if trace.before is None or trace.after is None:
        return False
    if {*trace.before.splitlines()} <= {*trace.after.splitlines()}:
        return True
    old, new = ({*one.translate(_PUNCTUATION).split()} for one in (trace.before, trace.after))
    text = call.text.encode(errors="replace")
    return all(word in text for word in new - old)


def _find_editor(
    edits: Sequence[OpenCall], trace: Trace, ending: Sequence[str], seconds_max: float, now: float
) -> OpenCall | None:
    """An edit writes once, so one under which the file has changed already gives way."""
    edits = [call for call in edits if not call.is_failed]
    edits = [call for call in edits if call.began_ns >= trace.previous_ns] or edits
    ended = [call for call in edits if call.key in ending]
    live = ended or [call for call in edits if now - call.started < seconds_max]
    return live[-1] if live else None


def _may_be_overrun(editor: OpenCall, trace: Trace, ending: Sequence[str], now: float) -> bool:
    """Lines went, and one of the edit's hooks failed, so a command may have written beside it."""
    is_closed = editor.key in ending and not editor.is_abandoned
    is_brief = now - editor.started < HOLD_SECONDS and not editor.is_abandoned
    if editor.began_ns and (is_closed or (is_brief and not trace.is_reverted)):
        return False
    if trace.before is None or trace.after is None:
        return trace.is_reverted
    return not {*trace.before.splitlines()} <= {*trace.after.splitlines()}


def _is_watched(call: OpenCall, trace: Trace, now: float) -> bool:
    """A server may run all day, and the person goes on working beside it."""
    if call.is_job and now - call.started > ABANDONED_SECONDS_MAX:
        return False
    is_seen = call.sight == SAW_ALL or (call.sight == SAW_KNOWN and trace.was_known)
    return is_seen or call.names_path(trace.path)


def judge_file(
    trace: Trace, calls: Sequence[OpenCall], ending: Sequence[str], now: float
) -> Verdict:
    """An edit tool's own path settles it, then what a command's text says. A claim says nothing."""
    edits = [call for call in calls if call.is_edit and call.names_path(trace.path)]
    commands = [call for call in calls if not (call.is_edit or 0 < trace.changed_ns < call.ran_ns)]
    is_rivalled = any(call.key in ending for call in commands)
    seconds_max = HOLD_SECONDS if is_rivalled else EDIT_SECONDS_MAX
    editor = _find_editor(edits, trace, ending, seconds_max, now)
    if editor and not (commands and _may_be_overrun(editor, trace, ending, now)):
        return Verdict((editor,))
    likely: Sequence[OpenCall] = [*edits, *commands]
    likely = _narrow(likely, lambda call: _holds_lines(call, trace))
    likely = _narrow(likely, lambda call: _accounts_for(call, trace))
    likely = _narrow(likely, lambda call: trace.is_reverted and call.wipes)
    if not likely:
        return Verdict(())
    is_named = _count_callers(likely) == 1 and any(
        not (call.is_edit or (call.is_job and trace.previous_ns > call.began_ns))
        and (call.names_path(trace.path) or _holds_lines(call, trace))
        for call in likely
    )
    is_unsure = not any(_is_watched(call, trace, now) for call in likely)
    return Verdict(_prefer(likely, ending), is_unsure, is_unsure or not is_named)


def judge_move(calls: Sequence[OpenCall], ending: Sequence[str], subject: str | None) -> Verdict:
    """`subject` is that of the commit that was made, if any, or how it starts."""
    likely = _narrow([call for call in calls if not call.is_edit], lambda call: call.runs_git)
    if subject is not None:
        likely = _narrow(likely, lambda call: call.runs_git and "commit" in call.text)
        likely = _narrow(likely, lambda call: call.runs_git and subject in call.text)
    # The person commits beside a server far more often than a server does.
    likely = [call for call in likely if call.runs_git or not call.is_job]
    is_sure = any(call.sight == SAW_ALL or call.runs_git for call in likely)
    return Verdict(_prefer(likely, ending), bool(likely) and not is_sure)
