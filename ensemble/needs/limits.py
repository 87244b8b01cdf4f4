"""The need for a session that has stopped at a usage limit."""

from __future__ import annotations

from ensemble.core.mail.tasks import find_work
from ensemble.needs.rules.wording import describe_error
from ensemble.sessions.limits import find_limit
from ensemble.sessions.session import IDLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.reports import Message
    from ensemble.core.state import State
    from ensemble.needs.rules.shapes import Need
    from ensemble.sessions.session import Session


def describe_stopped_session(
    state: State, session: Session, others: Sequence[Session], work: Message | None, now: float
) -> Need:
    """Any error but a usage limit may pass at once, so for those the advice is to go on."""
    need = describe_error(session.agent, session.since or session.seen_at, session.reason, work)
    limit = find_limit(session)
    if limit is None:
        return need
    need = {**need, "says": limit.describe(now), "cause": "limit"}
    if limit.limit_resets_at:
        need["resetsAt"] = limit.limit_resets_at
    if work is None or limit.has_reset(now):
        return need
    idle = (one for one in others if one.state == IDLE and one.holds_name and not one.is_headless)
    other = next((one.agent for one in idle if not find_work(state, one.agent)), "AGENT")
    command = f"ensemble reassign {session.agent} {other}"
    return {**need, "advice": "Give its work to another agent", "command": command}
