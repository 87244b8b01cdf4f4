"""Agent Teams' tool calls, as of Claude Code 2.1.358."""

from __future__ import annotations

from ensemble.runtimes.wire import read_text
from ensemble.sessions import signals
from ensemble.sessions.signals import TeamStep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.signals import HookEvent

_MARK = "ensemble"
_LEAD = "team-lead"


def is_sent_by_teammate(event: HookEvent) -> bool:
    """A sent message names its sender, even where the event lacks an agent id."""
    response = event.tool_response
    routing = response.get("routing") if isinstance(response, dict) else None
    return read_text(routing, "sender") not in ("", _LEAD)


def read_team_step(event: HookEvent) -> TeamStep | None:
    given, response = event.tool_input, event.tool_response
    if event.tool_name == "SendMessage":
        # A shutdown is a message too, with an object for its text.
        text = read_text(given, "message")
        is_sending = event.kind == signals.BEFORE_TOOL and text
        return TeamStep(signals.TEAM_MESSAGE, read_text(given, "to"), text) if is_sending else None
    if event.kind != signals.AFTER_TOOL or not isinstance(response, dict):
        return None
    if event.tool_name == "Agent":
        name = read_text(response, "name") or read_text(given, "name")
        if response.get("status") == "teammate_spawned":
            return TeamStep(signals.TEAMMATE_SPAWNED, name)
        return TeamStep(signals.HELPER_NAMED, name) if name else None
    task = read_text(response.get("task"), "id") or read_text(response, "taskId")
    if not task or response.get("success") is False:
        return None
    # The TaskCompleted event is no proof: it also fires when an owner leaves its task open.
    status = read_text(response.get("statusChange"), "to")
    kind = signals.TASK_COMPLETED if status == "completed" else signals.TASK_CHANGED
    return TeamStep(kind, task, read_text(given, "subject"), _read_mark(given), status)


def _read_mark(given: object) -> bool | None:
    metadata = given.get("metadata") if isinstance(given, dict) else None
    if not isinstance(metadata, dict) or _MARK not in metadata:
        return None
    return str(metadata[_MARK]).lower() == "true"
