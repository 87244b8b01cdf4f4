"""Judge one section of a lead's words: by its shape where that is enough, else by the weights."""

from __future__ import annotations

import re
from collections.abc import Set

from ensemble.core.frozen import Frozen
from ensemble.mirror.rules.document import is_title, strip_code
from ensemble.mirror.rules.features import PULL_REQUEST_URL, extract_features, split_words
from ensemble.mirror.rules.language import is_english
from ensemble.mirror.rules.model import Model

READ_CHARS_MAX = 4000
_OUTCOME = re.compile(r"(?i)\b(?:complete|done|finished|merged|shipped|pushed|passed)\b")


class Reading(Frozen):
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
    odds, milestone, noise = model.score(extract_features(prose, words, addressed=addressed))
    is_read = is_english(words, model.vocabulary)
    if not (is_read and odds >= model.threshold) and PULL_REQUEST_URL.search(prose):
        return Reading("result", "result", "classifier:pull-request")
    if not is_read:
        kind = noise if noise == "scrollback" else "narration"
        return Reading(kind, "fact", "unsure:not-english")
    if odds < model.threshold:
        return Reading(noise, milestone, "unsure:low-score" if odds > 0 else "classifier:noise")
    if is_title(prose) and not _OUTCOME.search(prose):
        return Reading("narration", milestone, "classifier:heading")
    return Reading(milestone, milestone, "classifier:milestone")
