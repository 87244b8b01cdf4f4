"""Turn a message into the set of features that the model weighs.

A feature is a word, a cue (in capitals), a pair of either, or a note on the text's shape.
Any change here or in the cues needs the weights trained again.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import combinations

from ensemble.mirror.rules.cues import CUES

_CACHED_WORDS_MAX = 8192

_WORD = re.compile(r"\w+(?:[-./:@]\w+)*/?|'(?:s|ll|ve|d|m|re)\b|[^\s*,'\"]")
_LOG_SHAPES = re.compile(r"\d\d:\d\d:\d\d|\w=\S|  \S|\t|^[$>+#\[] ?\S|\w:\d+", re.MULTILINE)
_LOG_HINT = re.compile(r"[=\t$>+#\[]|:\d")
_SPELLINGS = (("’", "'"), ("can't", "cannot"), ("won't", "will not"), ("n't", " not"))
_SUFFIXES = ("ing", "ed", "ly", "s")
_PAIRED = frozenset({*CUES.values(), "?", "$", "PATH", "AMOUNT", "NUMBER"} - {"THE", "AT", "BE"})


def split_words(text: str) -> list[str]:
    """Split into lower-case words and marks. A path, version or identifier is one word."""
    text = text.lower()
    for written, plain in _SPELLINGS:
        text = text.replace(written, plain)
    return _WORD.findall(text)


@lru_cache(maxsize=_CACHED_WORDS_MAX)
def _describe(word: str) -> tuple[str, str, str]:
    """Return the word or its shape, its cue or ending, and its stem."""
    if word in CUES:
        return word, CUES[word], word[:5] + "~"
    if word.isalpha():
        if not word.isascii():
            return "FOREIGN", "WORD", "WORD"
        ending = next((end for end in _SUFFIXES if len(word) > 4 and word.endswith(end)), "")
        role = "-" + ending.upper() if ending else word if len(word) < 5 else "WORD"
        return word, role, word[:5] + "~"
    shape = _name_shape(word)
    return shape, shape, shape


def _name_shape(word: str) -> str:
    if word[0].isdigit() and len(word) < 7:
        return "AMOUNT" if word[-1] in "km" else "NUMBER"
    if len(word) == 1 or word[0] == "'":
        return word if word.isascii() and word.isprintable() and word != "\\" else "SYMBOL"
    if word.startswith("msg_"):
        return "HANDOFF"
    if "/" in word:
        return "PATH"
    if word[0].isdigit():
        return "FIGURE"
    if "." in word:
        return "FILE"
    return "COMPOUND" if word.replace("-", "").isalpha() else "NAME"


def _count_log_shapes(text: str) -> int:
    # Most prose has none of the characters that a shape needs, and this look is far cheaper.
    return len(_LOG_SHAPES.findall(text)) if "  " in text or _LOG_HINT.search(text) else 0


def extract_features(text: str, words: list[str], *, addressed: bool) -> set[str]:
    """`words` is `split_words(text)`; `addressed` says that the text is sent to someone."""
    features = {
        "TO:OUTSIDE" if addressed else "TO:SELF",
        f"WORDS:{len(words).bit_length()}",
        f"LINES:{min(text.count(chr(10)), 3)}",
        f"LOGLIKE:{min(_count_log_shapes(text), 3)}",
        "CASE:LOWER" if text[:1].islower() else "CASE:OTHER",
    }
    if not words:
        return features
    forms, roles, stems = zip(*map(_describe, words), strict=True)
    features.update(forms, roles, stems)
    for row in (forms, roles):
        features.update(map("_".join, zip(("^", *row), (*row, "END"), strict=True)))
    cues = sorted(_PAIRED.intersection(roles))
    features.update(map("+".join, combinations(cues, 2)))
    if addressed:
        features.update(["TO+" + cue for cue in cues])
    return features
