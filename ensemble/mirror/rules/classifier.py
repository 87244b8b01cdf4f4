"""Judge the lead's own words with the shipped weights."""

from __future__ import annotations

from collections import namedtuple

from ensemble.mirror.rules import weights
from ensemble.mirror.rules.features import extract_features, split_words
from ensemble.mirror.rules.language import is_english
from ensemble.mirror.rules.model import Model
from ensemble.mirror.rules.text import MIRRORED_CHARS_MAX, is_code_block

_MODEL = Model(weights.PACKED)


class Reading(namedtuple("Reading", "kind milestone_kind rule")):
    """`milestone_kind` is the best guess should a user's rule keep what reads as noise."""

    __slots__ = ()
    kind: str
    milestone_kind: str
    rule: str


def classify(text: str, *, addressed: bool) -> Reading:
    """Read as much of `text` as could be mirrored. Noise is the answer when unsure."""
    text = text[:MIRRORED_CHARS_MAX]
    if is_code_block(text):
        return Reading("scrollback", "result", "classifier:code-block")
    words = split_words(text)
    odds, milestone, noise = _MODEL.score(extract_features(text, words, addressed=addressed))
    if not is_english(words, _MODEL.vocabulary):
        kind = noise if noise == "scrollback" else "narration"
        return Reading(kind, "fact", "unsure:not-english")
    if odds >= weights.THRESHOLD:
        return Reading(milestone, milestone, "classifier:milestone")
    return Reading(noise, milestone, "unsure:low-score" if odds > 0 else "classifier:noise")
