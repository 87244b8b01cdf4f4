"""Turn a section into the set of features that the model weighs.

A feature is a word, a cue (in capitals), a pair of either, or a note on the text's shape.
Any change here or in the cues needs the weights trained again.
"""

from __future__ import annotations

import re
from collections.abc import Set
from functools import lru_cache
from itertools import combinations

from ensemble.mirror.rules.cues import CUES
from ensemble.mirror.rules.document import LIST_MARK

PULL_REQUEST_URL = re.compile(
    r"https?://[\w.:-]{1,100}/[\w./~-]{1,200}/(?:pulls?|merge_requests|pull-requests)/\d+"
)

_CACHED_WORDS_MAX = 8192

_WORD = re.compile(
    r"`[^`\n]{1,200}`|https?://[^\s)>*]+|\w+(?:[-./:@]\w+)*/?|'(?:s|ll|ve|d|m|re)\b|[^\s*,'\"]"
)
_LOG_SHAPES = re.compile(r"\d\d:\d\d:\d\d|\w=\S|\S  +[^\s|]|\t|^[$>+\[] ?\S", re.MULTILINE)
_LOG_HINT = re.compile(r"[=\t$>+\[]|:\d")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{7,40}")
_ROLE = re.compile(r".*-(?:agent|dev|reviewer|writer|researcher|tester|fixer|worker|lead|\d)")
_SPELLINGS = (("’", "'"), ("can't", "cannot"), ("won't", "will not"), ("n't", " not"))
_SUFFIXES = ("ing", "ed", "ly", "s")
_PAIRED = frozenset({*CUES.values(), "?", "$", "PATH", "AMOUNT", "NUMBER"} - {"THE", "AT", "BE"})
# After one of these, the next word opens a sentence, an item or a cell.
_BREAKS = frozenset(".!?:|—-#✅")


def split_words(text: str, teammates: Set[str] = frozenset()) -> list[str]:
    """Split into lower-case words and marks. A path, an address or a span of code is one word.

    A teammate's name, which the weights cannot know, becomes a word that they do.
    """
    text = text.lower()
    for written, plain in _SPELLINGS:
        text = text.replace(written, plain)
    words: list[str] = _WORD.findall(text)
    if teammates:
        return ["teammate" if word.strip("`") in teammates else word for word in words]
    return words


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
    if len(word) > 2 and word[0] == "`":
        inner = _name_shape(word[1:-1]) if " " not in word else ""
        return inner if inner in ("PATH", "FILE", "HASH", "HANDOFF") else "CODE"
    if word.startswith(("http://", "https://")):
        return "URL"
    if _HASH.fullmatch(word):
        return "HASH"
    if _ROLE.fullmatch(word):
        return "TEAM"
    if word[0].isdigit() and len(word) < 7:
        return "AMOUNT" if word[-1] in "km" else "NUMBER"
    if word in "—✅✓":
        return "DASH" if word == "—" else "TICK"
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


def _name_layout(text: str) -> str:
    if text.startswith("|") or "\n|" in text:
        return "TABLE"
    if LIST_MARK.match(text.rpartition("\n")[2]):
        return "LIST"
    return "LEAD-IN" if text.rstrip("*").endswith(":") else "PROSE"


def extract_features(text: str, words: list[str], *, addressed: bool) -> set[str]:
    """`words` is `split_words(text)`; `addressed` says that the text is sent to someone."""
    layout = _name_layout(text)
    features = {
        "TO:OUTSIDE" if addressed else "TO:SELF",
        f"WORDS:{len(words).bit_length()}",
        f"LAYOUT:{layout}",
        f"LOGLIKE:{min(_count_log_shapes(text), 3)}",
        "CASE:LOWER" if text[:1].islower() else "CASE:OTHER",
    }
    if not words:
        return features
    forms, roles, stems = zip(*map(_describe, words), strict=True)
    features.update(forms, roles, stems)
    for row in (forms, roles):
        features.update(map("_".join, zip(("^", *row), (*row, "END"), strict=True)))
    # "Added" and "Add" at the start of an item tell a report from a plan.
    openers = zip((".", *words), roles, strict=False)
    features.update(["OPENS:" + role for before, role in openers if before in _BREAKS])
    # An outcome that opens a paragraph counts, whatever the lead is waiting for next.
    if "." in words[:-1]:
        features.update(["FIRST+" + role for role in roles[: words.index(".")]])
    cues = sorted(_PAIRED.intersection(roles))
    features.update(map("+".join, combinations(cues, 2)))
    if addressed:
        features.update(["TO+" + cue for cue in cues])
    if layout != "PROSE":
        features.update([f"{layout}+{role}" for role in {*roles}])
    return features
