"""The mirror's filter: which of a team's messages belong in the ledger."""

from ensemble.core.mirror.decision import DROP, MIRROR, Decision, decide
from ensemble.core.mirror.kinds import MILESTONE_KINDS, NOISE_KINDS
from ensemble.core.mirror.rules import Rule, parse_rules
from ensemble.core.mirror.text import MIRRORED_CHARS_MAX, prepare, split_paragraphs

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
