"""The one way in which a session is told things: its notices, and then its mail.

Each source looks at the state as it is now, so what has stopped being true is never said.
"""

from __future__ import annotations

from ensemble.hooks import mail, wakes
from ensemble.sessions.notices import TOLD_PER_KIND_MAX, Notice
from ensemble.sessions.signals import CONTEXT, CONTINUE
from ensemble.work.drop_watch import list_drop_notices
from ensemble.work.news import list_work_notices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ensemble.sessions.exchange import Exchange

_REMINDERS_SHOWN_MAX = 5


def _list_name_notices(exchange: Exchange) -> list[Notice]:
    lost, agent = exchange.session.lost_name, exchange.agent
    text = f"ensemble: another session is now {lost}. You are {agent}."
    return [Notice(text, (f"name:{lost}:{agent}",))] if lost else []


SOURCES: tuple[Callable[[Exchange], list[Notice]], ...] = (
    list_work_notices,
    list_drop_notices,
    _list_name_notices,
)


def gather_notices(exchange: Exchange) -> list[Notice]:
    """A teammate or subagent hears only of its own calls."""
    return [] if exchange.is_member else [one for source in SOURCES for one in source(exchange)]


def tell_in_turn(exchange: Exchange) -> None:
    """Add what is new to the running turn. With nothing, add nothing."""
    exchange.tell(*gather_notices(exchange))
    if not (exchange.is_member or exchange.is_relayed):
        mail.deliver_mail(exchange, CONTEXT, lambda message: True)
    exchange.flush()


def tell_at_stop(exchange: Exchange) -> None:
    """Keep the turn going for mail, for lost work, and once for each handoff with no result."""
    project, session = exchange.project, exchange.session
    # What cannot be marked as told would hold every stop.
    if not exchange.is_unsaved:
        notices = [*_list_reminders(exchange), *gather_notices(exchange)]
        exchange.tell(*(notice for notice in notices if notice.is_urgent))
        mail.invite_to_offers(project, session)
    if wakes.may_wake(project, session, exchange.list_readers()):
        mail.deliver_mail(exchange, CONTINUE, lambda message: message["type"] != "ack")
    if exchange.notices and not exchange.is_answered:
        exchange.say(CONTINUE, "")


def _list_reminders(exchange: Exchange) -> list[Notice]:
    if exchange.has_members:
        return []
    readers, told = exchange.list_readers(), exchange.told
    owed = exchange.project.store.read(
        lambda snapshot: [
            message
            for reader in readers
            for message in snapshot.list_open(
                recipient=reader, kind="handoff", status="acked", limit=TOLD_PER_KIND_MAX
            )
            if message["status"] == "acked"
            and any(ack["from"] in readers for ack in message["ackedBy"])
        ][:TOLD_PER_KIND_MAX]
    )
    owed = [one for one in owed if f"owed:{one['messageId']}" not in told]
    lines = [
        f"ensemble: you acked {len(owed)} handoff(s) and have sent no result. If the work is "
        "done, send it with exact paths; if you are stuck, send a blocker with "
        "`ensemble send NAME '...' --type blocker --reply-to ID`.",
        *(f"  ensemble reply {one['messageId']} '...'" for one in owed[:_REMINDERS_SHOWN_MAX]),
        "If it is still under way, just stop: this reminder comes once.",
    ]
    keys = tuple(f"owed:{one['messageId']}" for one in owed)
    return [Notice("\n".join(lines), keys, is_urgent=True)] if owed else []
