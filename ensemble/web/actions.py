"""What the person can do from the page. Each is an ordinary event by `human`."""

from __future__ import annotations

from collections.abc import Callable

from ensemble.core.draft import Draft
from ensemble.core.errors import EnsembleError
from ensemble.core.names import HUMAN, check_name
from ensemble.core.records import Event, Report
from ensemble.core.releasing import end_claim
from ensemble.ledger import Ledger
from ensemble.web.wire import read_text, refuse_request


def send(ledger: Ledger, fields: Report) -> Event:
    return ledger.send(
        read_text(fields, "to"),
        read_text(fields, "body"),
        agent=HUMAN,
        type=read_text(fields, "type", "handoff"),
        reply_to=read_text(fields, "replyTo", "") or None,
        key=read_text(fields, "key", "") or None,
        new=fields.get("new") is True,
    )


def ack(ledger: Ledger, fields: Report) -> Event:
    return ledger.ack(read_text(fields, "messageId"), agent=HUMAN)


def done(ledger: Ledger, fields: Report) -> Event:
    return ledger.done(read_text(fields, "messageId"), agent=HUMAN)


def release(ledger: Ledger, fields: Report) -> list[Event]:
    """Release exactly the claims that the person confirmed, named by journal position.

    Releasing by path would also hit those who share it, or whoever has taken it since.
    """
    holder, wanted = check_name(read_text(fields, "agent")), fields.get("claims")
    if not (isinstance(wanted, list) and wanted and all(type(seq) is int for seq in wanted)):
        raise refuse_request("The request needs a list of claims.")
    positions = set(wanted)

    def decide(draft: Draft) -> list[Event]:
        held = draft.state.list_claims(draft.ts, agent=holder)
        chosen = [claim for claim in held if claim.seq in positions]
        if len(chosen) < len(positions):
            raise EnsembleError(
                "not_held",
                f"{holder} has released or renewed that since, so nothing was released.",
                hint="Look at the claims again.",
            )
        person = draft.spell(HUMAN)
        events = [end_claim(draft, claim, agent=person, force=True) for claim in chosen]
        if not chosen[0].is_held_by(person):
            labels = ", ".join(claim.area.label for claim in chosen)
            text = f"{person} released your claim on {labels} by force."
            draft.add_notice(person, chosen[0].agent, text)
        return events

    return ledger.store.write(decide)


ACTIONS: dict[str, Callable[[Ledger, Report], object]] = {
    "send": send,
    "ack": ack,
    "done": done,
    "release": release,
}
