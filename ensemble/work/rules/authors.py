"""Which of the tool calls that were under way made a change."""

from __future__ import annotations

from ensemble.core.frozen import Frozen, replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

# How much was seen just before a call: every file, only those already known, or nothing.
SAW_ALL, SAW_KNOWN, SAW_NOTHING = "all", "known", "nothing"
# An edit takes a moment. One that has been open for longer was refused, or waits for the user.
EDIT_SECONDS_MAX = 10
# Long after a call was cut off, what has changed may as well be the person's doing.
ABANDONED_SECONDS_MAX = 600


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

    def names_path(self, path: str) -> bool:
        return is_within(path, self.paths)

    def abandon(self, now: float) -> OpenCall:
        """Give the call as it counts when it is ended with no event after it."""
        is_old = now - self.started > ABANDONED_SECONDS_MAX
        return replace(self, sight=SAW_NOTHING, runs_git=False) if is_old else self


class Verdict(Frozen):
    """The calls that could have made a change. With none, it is no agent's."""

    calls: tuple[OpenCall, ...]
    is_unsure: bool = False


def _list_agents(calls: Sequence[OpenCall]) -> set[str]:
    return {call.names[0].lower() for call in calls}


def _narrow(calls: Sequence[OpenCall], test: Callable[[OpenCall], bool]) -> Sequence[OpenCall]:
    """Keep the calls that pass, if that tells the agents apart."""
    if len(_list_agents(calls)) < 2:
        return calls
    passing = [call for call in calls if test(call)]
    return passing if len(_list_agents(passing)) == 1 else calls


def _prefer(calls: Sequence[OpenCall], ending: Sequence[str]) -> tuple[OpenCall, ...]:
    """Among one agent's calls take the one that is ending, so that the change is told now."""
    ended = [call for call in calls if call.key in ending]
    return tuple(ended[-1:] if ended and len(_list_agents(calls)) == 1 else calls)


def judge_file(
    path: str,
    calls: Sequence[OpenCall],
    ending: Sequence[str],
    now: float,
    *,
    was_known: bool,
    is_reverted: bool,
    claimants: Sequence[str],
) -> Verdict:
    """An edit tool's own path settles it, then a path that a command names, then a claim."""
    edits = [call for call in calls if call.is_edit and call.names_path(path)]
    live = [call for call in edits if call.key in ending or now - call.started < EDIT_SECONDS_MAX]
    commands = [call for call in calls if not call.is_edit]
    likely: Sequence[OpenCall] = live or [*edits, *commands]
    likely = _narrow(likely, lambda call: not call.is_edit and call.names_path(path))
    likely = _narrow(likely, lambda call: is_reverted and call.runs_git)
    likely = _narrow(likely, lambda call: call.names[0].lower() in map(str.lower, claimants))
    sights = (SAW_ALL, SAW_KNOWN) if was_known else (SAW_ALL,)
    is_sure = any(call.sight in sights or call.names_path(path) for call in likely)
    return Verdict(_prefer(likely, ending), bool(likely) and not is_sure)


def judge_move(calls: Sequence[OpenCall], ending: Sequence[str]) -> Verdict:
    likely = _narrow([call for call in calls if not call.is_edit], lambda call: call.runs_git)
    is_sure = any(call.sight == SAW_ALL or call.runs_git for call in likely)
    return Verdict(_prefer(likely, ending), bool(likely) and not is_sure)
