"""The rules for handoffs to `anyone`, which belong to whoever acks them first."""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.mail.asides import pass_asides
from ensemble.core.mail.deferred_claims import give_promised
from ensemble.core.mail.ending import withdraw_invitations
from ensemble.core.mail.messages import OFFER_KIND, describe_state, is_untaken, list_workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.draft import Draft
    from ensemble.core.event_types import SendEvent
    from ensemble.core.reports import Message

# An idle agent hears of the oldest offers, and of the next ones when it is idle again.
INVITATIONS_AT_ONCE_MAX = 3


def invite(draft: Draft, agent: str) -> None:
    """Tell an idle agent of the offers that it has not heard of."""
    for message in draft.state.list_offers(INVITATIONS_AT_ONCE_MAX, new_to=agent):
        if offer := draft.state.find_send(message["messageId"]):
            invite_to(draft, offer, agent)


def invite_to(draft: Draft, offer: SendEvent, agent: str) -> None:
    offer_id = offer["messageId"]
    text = (
        f"Handoff {offer_id} is on offer to any idle agent. To take it, run `ensemble ack "
        f"{offer_id}`, and start only if that succeeds. Otherwise ignore it.\n\n{offer['body']}"
    )
    draft.add_notice(
        offer["from"],
        draft.spell(agent),
        text,
        about=offer_id,
        kind=OFFER_KIND,
        via="offer",
        refs=offer.get("refs"),
        person=offer.get("person"),
    )


def take(draft: Draft, taker: str, message: Message) -> None:
    """Let an ack take an offer, with the paths promised for it, or refuse it."""
    message_id = message["messageId"]
    if is_untaken(message):
        withdraw_invitations(draft, message_id)
        if offer := draft.state.find_send(message_id):
            give_promised(draft, offer, taker)
            pass_asides(draft, offer, taker)
    elif not any(
        draft.is_same_party(taker, one)
        for one in (message["from"] or "", *list_workers(message)[:1])
    ):
        fate = f"taken by {message['to']}" if list_workers(message) else describe_state(message)
        raise EnsembleError(
            "taken",
            f"{message_id} is already {fate}.",
            hint="Leave it alone. Nothing more is asked of you.",
            value=message["to"],
        )
