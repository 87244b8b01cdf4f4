"""The mirror's filter: which of a team's messages belong in the ledger."""

from ensemble.mirror.rules.decision import DROP, MIRROR, Decision, decide
from ensemble.mirror.rules.kinds import MILESTONE_KINDS, NOISE_KINDS
from ensemble.mirror.rules.text import MIRRORED_CHARS_MAX, prepare, split_paragraphs
from ensemble.mirror.rules.user_rules import Rule, parse_rules

__all__ = [
    "DROP",
    "MILESTONE_KINDS",
    "MIRROR",
    "MIRRORED_CHARS_MAX",
    "NOISE_KINDS",
    "Decision",
    "Rule",
    "decide",
    "parse_rules",
    "prepare",
    "split_paragraphs",
]
