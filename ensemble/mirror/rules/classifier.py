"""Judge one section of a lead's words: by its shape where that is enough, else by the weights."""

from __future__ import annotations

import re
from collections.abc import Set
from math import sqrt
from typing import NamedTuple

from ensemble.mirror.rules.document import is_title, strip_code
from ensemble.mirror.rules.features import PULL_REQUEST_URL, extract_features, split_words
from ensemble.mirror.rules.kinds import ASKING_KINDS
from ensemble.mirror.rules.language import is_english
from ensemble.mirror.rules.model import Model

READ_CHARS_MAX = 4000
_OUTCOME = re.compile(r"(?i)\b(?:complete|done|finished|merged|shipped|pushed|passed)\b")
_COMMITTED = re.compile(
    r"\b(?:[Cc]ommitted|[Pp]ushed|[Mm]erged)\b[^.\n]{0,30}\b(?=[a-f]{0,39}\d)[\da-f]{7,40}\b"
)
_OFFER = re.compile(r"(?:Want me to|Would you like|Do you want|Shall I|Should I)[^.?]{1,300}\?")
_BLOCKED = re.compile(r"(?:^|[.!] )(?:We are|We're|The team is) (?:still )?blocked\b", re.MULTILINE)
_PROPOSAL = re.compile(r"- \[ \] |\| Pros \||\*\*(?:Pros|Option \w)\b|# Option \w\b")
# Explanations and plans are as full of code and paths as reports are. What sets a report apart is
# a sentence or item that opens with what was done or found, or checks that have passed.
_REPORTING_FEATURES = """
    OPENS:CHANGED OPENS:SHIPPED OPENS:DONE ME_CHANGED ME_SHIPPED BE_DONE
    verified decisions root_cause CODE_now
"""
_REPORTING = frozenset(_REPORTING_FEATURES.split())
_PASSING = frozenset(["pass", "passes", "passed", "passing", "green"])
_FORESEEING = frozenset(["would", "could", "will", "'d"])
# The amounts are in log-odds, and were chosen on real paragraphs, as the threshold was.
_CREDIT_FOR_REPORTING = 2.5
_DOUBT_WITHOUT_REPORTING = 1.3
# The corpus has few long sections, so the weights are too sure of them.
_SHORT_FEATURES = 60
_DOUBT_FOR_LENGTH = 0.07


class Reading(NamedTuple):
    kind: str
    # The best guess, should a user's rule keep what reads as noise.
    milestone_kind: str
    rule: str


def classify(model: Model, text: str, *, addressed: bool, teammates: Set[str]) -> Reading:
    """Noise is the answer when unsure. `teammates` are in lower case."""
    prose = strip_code(text[:READ_CHARS_MAX])
    if not prose:
        return Reading("scrollback", "result", "classifier:code-block")
    words = split_words(prose, teammates)
    features = extract_features(prose, words, addressed=addressed)
    odds, milestone, noise = model.score(features)
    if not is_english(words, model.vocabulary):
        reading = Reading(
            noise if noise == "scrollback" else "narration", "fact", "unsure:not-english"
        )
    elif odds + _adjust(prose, features, milestone, noise) < model.threshold:
        reading = Reading(noise, milestone, "unsure:low-score" if odds > 0 else "classifier:noise")
    elif is_title(prose) and not _OUTCOME.search(prose):
        reading = Reading("narration", milestone, "classifier:heading")
    elif milestone not in ASKING_KINDS and _PROPOSAL.search(prose):
        reading = Reading("debate", milestone, "classifier:proposal")
    else:
        return Reading(milestone, milestone, "classifier:milestone")
    # These count even amid talk about the team.
    if "://" in prose and PULL_REQUEST_URL.search(prose):
        return Reading("result", "result", "classifier:pull-request")
    if "HASH" in features and _COMMITTED.search(prose):
        return Reading("result", "result", "classifier:commit")
    if "blocked" in features and _BLOCKED.search(prose):
        return Reading("blocker", "blocker", "classifier:blocked")
    if "?" in features and _OFFER.search(prose):
        return Reading("question", "question", "classifier:offer")
    return reading


def _adjust(prose: str, features: Set[str], milestone: str, noise: str) -> float:
    """Give what is added to the score, knowing the likeliest kind on either side."""
    has_passed = "CHECKS" in features and not _PASSING.isdisjoint(features)
    if has_passed or not _REPORTING.isdisjoint(features):
        # Logs and talk about the team use the same words, and gain nothing by them.
        return _CREDIT_FOR_REPORTING * (noise in ("debate", "narration"))
    doubt = _DOUBT_FOR_LENGTH * sqrt(max(len(features) - _SHORT_FEATURES, 0))
    if milestone in ("result", "fact") and "TO:SELF" in features:
        is_markdown = "**" in prose or "`" in prose or "\n" in prose or prose.endswith(":")
        if is_markdown or not _FORESEEING.isdisjoint(features):
            doubt += _DOUBT_WITHOUT_REPORTING
    return -doubt
