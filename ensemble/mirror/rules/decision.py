"""The order of the filter: structure, then the user's rules, then the classifier."""

from __future__ import annotations

from collections import namedtuple

from ensemble.mirror.rules.kinds import MILESTONE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.mirror.rules.user_rules import Rule

MIRROR = "mirror"
DROP = "drop"


class Decision(namedtuple("Decision", "decision kind rule")):
    """Whether to `mirror` or `drop` a message, what kind it is, and which rule said so."""

    __slots__ = ()
    decision: str
    kind: str
    rule: str


def _fold(name: str) -> str:
    return name.strip().casefold()


def find_rule(rules: Iterable[Rule], sender: str, kind: str, text: str) -> Rule | None:
    """Find the first rule that matches."""
    sender, folded = _fold(sender), text.casefold()
    for rule in rules:
        if (
            (not rule.senders or sender in rule.senders)
            and (not rule.kinds or kind in rule.kinds)
            and (not rule.phrases or any(phrase.matches(folded) for phrase in rule.phrases))
        ):
            return rule
    return None


def decide(
    sender: str,
    recipient: str | None,
    text: str,
    *,
    lead: str = "team-lead",
    outside: Iterable[str] = (),
    rules: Iterable[Rule] = (),
) -> Decision:
    """Judge one message. `recipient` is None or empty for words in the sender's own session.

    `outside` names the recipients that are not on the team; `human` always counts as one.
    Any other recipient is taken for a teammate. Names ignore case.
    """
    sender, recipient = _fold(sender), _fold(recipient or "")
    if sender != _fold(lead):
        return Decision(DROP, "teammate", "structure:from-teammate")
    if recipient not in ("", "human") and (
        recipient == sender or recipient not in map(_fold, outside)
    ):
        return Decision(DROP, "teammate", "structure:to-teammate")
    text = text.strip()
    if not text:
        return Decision(DROP, "narration", "structure:empty")

    from ensemble.mirror.rules import classifier

    reading = classifier.classify(text, addressed=bool(recipient))
    if rule := find_rule(rules, sender, reading.kind, text):
        kind = reading.milestone_kind if rule.keep and not rule.kinds else reading.kind
        return Decision(MIRROR if rule.keep else DROP, kind, f"user:{rule.name}")
    return Decision(MIRROR if reading.kind in MILESTONE_KINDS else DROP, reading.kind, reading.rule)
