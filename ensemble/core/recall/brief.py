"""What an agent needs at start-up, within a fixed size."""

from __future__ import annotations

from ensemble.core.claims.claim import describe_terms
from ensemble.core.limits import BRIEF_CHARS_MAX
from ensemble.core.mail.framing import fit_mail
from ensemble.core.mail.messages import describe_state
from ensemble.core.text import make_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.claims.entries import ClaimReport
    from ensemble.core.event_types import NoteEvent
    from ensemble.core.reports import Message

ITEMS_MAX = 12
# The sections keep this many items each, unless the oldest unread message needs their room.
_ITEMS_KEPT = 3
_LINE_CHARS_MAX = 160
_UNREAD_LINE_CHARS = 110


def compose_brief(
    agent: str,
    *,
    mail: Sequence[Message],
    unread: int,
    assigned: Sequence[Message],
    requested: Sequence[Message],
    held: Sequence[ClaimReport],
    held_by_others: Sequence[ClaimReport],
    notes: Sequence[NoteEvent],
) -> tuple[str, list[Message]]:
    """Return the text, and the mail that it delivers. Lists may hold one more than `ITEMS_MAX`."""
    head = f"You are {agent} on this project's ensemble ledger."
    tail = (
        f"Next (as --agent {agent}): ensemble ack ID · ensemble reply ID '...' · "
        "ensemble status · ensemble resume"
    )
    sections = [
        (
            "Open for you",
            "messages --open",
            [
                _line(one, f"from {one['from']}" + ", the person" * ("person" in one))
                for one in assigned
            ],
        ),
        ("You hold", "claims", [_claim_line(claim, "") for claim in held]),
        (
            "Others hold",
            "claims",
            [_claim_line(one, f"{one['agent']}: ") for one in held_by_others],
        ),
        ("You wait for", "messages --open", [_line(one, f"to {one['to']}") for one in requested]),
        ("Recent notes", "board", [f"{one['from']}: | {shorten(one['body'])}" for one in notes]),
    ]
    sections = [section for section in sections if section[2]]
    room = BRIEF_CHARS_MAX - len(head) - len(tail) - _UNREAD_LINE_CHARS - 8
    most = room - len(_render_sections(sections, 0))
    usual = room - len(_render_sections(sections, _ITEMS_KEPT))
    mail_text, delivered = fit_mail(mail, min(usual, most), most)
    if not delivered:
        mail_text, delivered = fit_mail(mail[:1], most)
    count = ITEMS_MAX
    while count and len(_render_sections(sections, count)) > room - len(mail_text):
        count -= 1
    left = unread - len(delivered)
    if left:
        mail_text += (
            f"\n{left} more unread message(s) did not fit and stay unread: "
            "ensemble inbox --since-last-read"
        )
    parts = [head, mail_text.strip() or "No new mail.", _render_sections(sections, count), tail]
    return "\n\n".join(filter(None, parts)) + "\n", delivered


def _render_sections(sections: list[tuple[str, str, list[str]]], count: int) -> str:
    lines = []
    for title, command, items in sections:
        lines.append(f"{title}:")
        lines += [f"- {make_line(item)[:_LINE_CHARS_MAX]}" for item in items[:count]]
        if len(items) > count:
            lines.append(f"- more: ensemble {command}")
    return "\n".join(lines)


def _line(message: Message, party: str) -> str:
    state, body = describe_state(message), shorten(message["body"] or "", 80)
    start = f"{message['messageId']} {message['type']} {party}"
    if state == "held":
        state += f" until {message['after'][0]}{', …' * (len(message['after']) > 1)}"
    return f"{start} ({state}): | {body}"


def _claim_line(claim: ClaimReport, owner: str) -> str:
    terms = describe_terms(claim)
    return f"{owner}{claim['label']}" + (f" ({terms})" if terms else "")
