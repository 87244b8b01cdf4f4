"""When a session ended, and whether its name has gone on without it."""

from __future__ import annotations

from ensemble.core.formats.times import parse_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session

# A killed session's last hook came before its last command.
LAST_COMMAND_SECONDS = 120


def find_end(session: Session) -> float:
    return parse_time(max(session.since, session.seen_at)) or 0


def is_outlived(ended: Session, seen_at: str | None) -> bool:
    """Tell whether what used its name at that time was something else, such as a script."""
    lag = LAST_COMMAND_SECONDS if ended.is_killed else 1
    return (parse_time(seen_at) or 0) > find_end(ended) + lag
