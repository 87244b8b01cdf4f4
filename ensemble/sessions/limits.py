"""Whether a session has stopped at a usage limit, and until when."""

from __future__ import annotations

from ensemble.core.formats.times import format_duration, parse_time
from ensemble.sessions.session import FAILED, Memo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session

# Runtimes round the time of a reset to the minute.
_ROUNDING_SECONDS = 60


class LimitMemo(Memo):
    """It is set at each failure, and counts for as long as the session stays failed."""

    # When the error came, if it was a usage limit.
    limit_hit_at: str = ""
    limit_resets_at: str = ""

    def has_reset(self, now: float) -> bool:
        resets_at = parse_time(self.limit_resets_at)
        return resets_at is not None and resets_at + _ROUNDING_SECONDS <= now

    def describe(self, now: float) -> str:
        resets_at = parse_time(self.limit_resets_at)
        if resets_at is None:
            return "hit its usage limit"
        if self.has_reset(now):
            return "hit its usage limit, which has reset since"
        left = format_duration(max(resets_at - now, _ROUNDING_SECONDS))
        when = self.limit_resets_at[:16].replace("T", " ")
        return f"hit its usage limit, which resets in {left} ({when} UTC)"


def find_limit(session: Session) -> LimitMemo | None:
    """Find the limit that stopped the session, even if that has reset since."""
    memo = session.recall(LimitMemo) if session.state == FAILED else None
    return memo if memo and memo.limit_hit_at else None


def is_limited(session: Session, now: float) -> bool:
    limit = find_limit(session)
    return limit is not None and not limit.has_reset(now)
